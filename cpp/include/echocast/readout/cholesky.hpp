// Solves positive definite systems in place, on the tile kernels.
#pragma once

#include <cmath>

#include "echocast/support/products.hpp"
#include "echocast/support/team.hpp"

namespace echocast::detail {

// A pivot under this share of its diagonal entry, two rounding errors, is noise.
inline constexpr double min_pivot_share = 4e-16;
// Fewer rows than this are updated in less time than a thread takes to start.
inline constexpr Index min_threaded_rows = 256;

// The first `size` rows of the upper triangle [A B] become [R, R^-T B], where R^T R = A.
// Returns false if A is not positive definite at working precision.
inline bool cholesky(const Tile& system, Index size, Team& team) {
  // A task updates a band of rows, by strips of the panel that stay in cache.
  constexpr Index panel = 64, band = 48, strip = 256;
  View all = system.matrix();
  const Vector diagonal = all.diagonal();
  for (Index first = 0; first < size; first += panel) {
    const Index count = std::min(panel, size - first), end = first + count;
    for (Index k = first; k < end; ++k) {
      // Whole vectors are worked on, so a few entries below the diagonal become scratch.
      const Tile right = system.window(k / lanes * lanes, system.columns - k / lanes * lanes);
      const Eigen::Matrix<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, panel> above =
          -all.col(k).segment(first, k - first).transpose();
      add_mix(view(above), right.slice(first, k - first), right.slice(k, 1));
      if (!(all(k, k) > min_pivot_share * diagonal(k))) return false;
      const simd::Pack gain = simd::broadcast(1 / std::sqrt(all(k, k)));
      for (Index c = 0; c < right.columns; c += simd::width)
        simd::store(right.row(k) + c, simd::pmul(gain, simd::load(right.row(k) + c)));
    }
    const auto update = [&](Index i) {
      const Index top = end + i * band, rows = std::min(band, size - top);
      const Matrix weights = -all.block(first, top, count, rows).transpose();
      for (Index left = top; left < system.columns; left += strip) {
        const Tile part = system.window(left, std::min(strip, system.columns - left));
        add_mix(view(weights), part.slice(first, count), part.slice(top, rows));
      }
    };
    team.for_each(ceil_div(size - end, band), update, size - end < min_threaded_rows);
  }
  return true;
}

// R^-1 B, from the first `size` rows of [R B].
inline Matrix back_substitute(ConstView system, Index size) {
  const TileBuffer negated(size, system.cols() - size);
  negated.matrix() = system.topRightCorner(size, negated.columns);
  for (Index i = size - 1; i >= 0; --i) {
    add_mix(view(system.block(i, i + 1, 1, size - i - 1)), negated.slice(i + 1, size - i - 1),
            negated.slice(i, 1));
    for_each_pack(negated.columns, [&, gain = -1 / system(i, i)]<class V>(V, Index c) {
      simd::store(negated.row(i) + c,
                  simd::pmul(simd::broadcast<V>(gain), simd::load<V>(negated.row(i) + c)));
    });
  }
  return -negated.matrix();
}

}  // namespace echocast::detail
