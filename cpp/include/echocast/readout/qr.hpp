// Streaming QR: Householder reflections fold new samples into a triangular factor.
#pragma once

#include <cmath>

#include "echocast/support/products.hpp"

namespace echocast {

// A smaller sum of squares may have lost digits to underflow. A reflection built on it would not be
// orthogonal, and would spoil the other variables, so such samples count as zero.
inline constexpr double min_squared_norm = 1e-290;

// Replaces the upper-triangular `factor` by the R of [factor; samples^T], so that R^T R grows by
// samples * samples^T. The tile is overwritten, and its padding columns must be zero.
inline void absorb(View factor, const Tile& samples) {
  constexpr Index panel = 8;
  using Small = Eigen::Matrix<double, panel, panel, Eigen::RowMajor>;
  const Index size = samples.rows;
  const auto row = [&](Index i) { return Eigen::Map<Vector>(samples.row(i), samples.columns); };

  for (Index first = 0; first < size; first += panel) {
    const Index count = std::min(panel, size - first), end = first + count;
    // Reflector j is I - tau u u^T with u = [e_j; row(j)]. Their product is I - U T U^T.
    Small t = Small::Zero();
    for (Index j = first; j < end; ++j) {
      const double pivot = factor(j, j), below = row(j).squaredNorm();
      if (below < min_squared_norm) continue;
      const double norm = -std::copysign(std::sqrt(pivot * pivot + below), pivot);
      const double tau = (norm - pivot) / norm;
      factor(j, j) = norm;
      row(j) *= 1 / (pivot - norm);
      Eigen::Matrix<double, 1, panel> dots = decltype(dots)::Zero();
      add_dots(samples.slice(j, 1), samples.slice(first, count), writable(dots));
      for (Index k = j + 1; k < end; ++k) {
        const double step = tau * (factor(j, k) + dots(k - first));
        factor(j, k) -= step;
        row(k) -= step * row(j);
      }
      t.col(j - first) = (-tau * t.lazyProduct(dots.transpose())).eval();
      t(j - first, j - first) = tau;
    }

    // The other rows take the panel's reflections a band at a time, while they are in cache.
    const Tile reflectors = samples.slice(first, count);
    for (Index band = end; band < size; band += 12) {
      const Tile rest = samples.slice(band, std::min<Index>(12, size - band));
      auto top = factor.block<panel, Eigen::Dynamic>(first, band, panel, rest.rows);
      Eigen::Matrix<double, Eigen::Dynamic, panel, Eigen::RowMajor, 12> steps = top.transpose();
      add_dots(rest, reflectors, writable(steps));
      steps = (-steps.lazyProduct(t)).eval();
      top += steps.transpose();
      add_mix(view(steps), reflectors, rest);
    }
  }
}

// The same for samples given as the rows of a matrix.
inline void absorb_rows(View factor, ConstView rows) {
  constexpr Index chunk = 192;
  TileBuffer buffer(rows.cols(), round_up(std::min(chunk, rows.rows()), lanes));
  for (Index first = 0; first < rows.rows(); first += chunk) {
    const auto block = rows.middleRows(first, std::min(chunk, rows.rows() - first));
    // Leading zero columns need no work, which makes triangular input three times cheaper.
    Index skip = 0;
    while (skip < block.cols() && block.col(skip).isZero(0)) ++skip;
    const Index size = block.cols() - skip;
    const Tile tile = buffer.slice(0, size).window(0, round_up(block.rows(), lanes));
    tile.matrix().rightCols(tile.columns - block.rows()).setZero();
    tile.matrix().leftCols(block.rows()) = block.rightCols(size).transpose();
    absorb(writable(factor.bottomRightCorner(size, size)), tile);
  }
}

}  // namespace echocast
