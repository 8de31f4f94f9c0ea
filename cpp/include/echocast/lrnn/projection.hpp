// Least squares of a series on a set of blocks, from one streaming QR. Memory is O(states^2).
#pragma once

#include "echocast/lrnn/trajectories.hpp"
#include "echocast/readout/qr.hpp"

namespace echocast::lrnn {

// Sequences share the blocks; each has a readout of its own.
using Sequences = std::vector<ConstView>;

// Penalises each weight, times its column's norm, just enough to cover the rounding it can cause.
inline constexpr double rounding_ridge = 2e-15;
// A column with a smaller norm is empty, and gets the weight 0.
inline constexpr double empty_norm = 1e-100;

// Appends the rows diag(ridge * column norm) for the first `count` columns of a triangular factor.
inline void add_ridge(Matrix& factor, Index count, double ridge) {
  Matrix rows = Matrix::Zero(count, factor.cols());
  for (Index j = 0; j < count; ++j) {
    const double norm = factor.col(j).head(j + 1).norm();
    rows(j, j) = norm > empty_norm ? ridge * norm : 1;
  }
  absorb_rows(writable(factor), view(rows));
}

// Solves R x = rhs, with R the leading triangle of `factor`.
inline Matrix back_substitute(const Matrix& factor, Matrix rhs) {
  for (Index i = rhs.rows() - 1; i >= 0; --i) {
    for (Index j = i + 1; j < rhs.rows(); ++j) rhs.row(i) -= factor(i, j) * rhs.row(j);
    rhs.row(i) /= factor(i, i);
  }
  return rhs;
}

// The triangular factor of [states | slopes | series], one row a step.
struct Projection {
  Index states, slopes, channels;
  Matrix factor;

  Projection(const Trajectories& trajectories, ConstView series, double ridge, Team& team)
      : states(trajectories.states), slopes(trajectories.slopes), channels(series.cols()) {
    const Index size = states + slopes + channels;
    factor.setZero(size, size);
    TileBuffer buffer(size, tile_steps);
    for (Index first = 0; first < series.rows(); first += tile_steps) {
      team.checkpoint();
      const Index count = std::min(tile_steps, series.rows() - first);
      const Tile tile = buffer.window(0, round_up(count, lanes));
      trajectories.fill(first, tile.window(0, count));
      tile.matrix().bottomLeftCorner(channels, count) = series.middleRows(first, count).transpose();
      tile.matrix().rightCols(tile.columns - count).setZero();
      absorb(writable(factor), tile);
    }
    add_ridge(factor, states, ridge);
  }

  // The series in an orthonormal basis of the states, and what is left of it.
  auto explained() const { return factor.topRightCorner(states, channels); }
  double squared_error() const {
    return factor.bottomRightCorner(slopes + channels, channels).squaredNorm();
  }
  // States by channels.
  Matrix weights() const { return back_substitute(factor, explained()); }
};

// The weights w for which w . series is the least-squares forecast of the step after `length`.
inline Vector next_step_filter(const JordanBlocks& blocks, Index length, double ridge, Team& team) {
  const Trajectories trajectories(blocks, length);
  Matrix filter = Matrix::Zero(length, 1);
  const Matrix factor = Projection(trajectories, view(filter), ridge, team).factor;
  TileBuffer next(trajectories.states, 1);
  trajectories.fill(length, next);
  Matrix solved = next.matrix();
  for (Index i = 0; i < trajectories.states; ++i)
    solved(i) = (solved(i) - factor.col(i).head(i).dot(solved.col(0).head(i))) / factor(i, i);
  const Matrix readout = back_substitute(factor, solved).transpose();
  roll_out(trajectories, view(readout), 0, writable(filter), team);
  return filter.col(0);
}

}  // namespace echocast::lrnn
