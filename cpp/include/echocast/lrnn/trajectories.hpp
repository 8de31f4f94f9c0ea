// The trajectories that a set of real Jordan blocks can produce, in closed form.
#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include "echocast/support/products.hpp"
#include "echocast/support/team.hpp"

namespace echocast::lrnn {

using Complex = std::complex<double>;

// How refinement may move an eigenvalue. Each value is also the number of parameters of a pair.
enum class Freedom { none, angle, all };

// A Jordan chain of `size` equal eigenvalues. One above the real axis stands for its pair too.
struct JordanBlock {
  Complex value;
  Index size = 1;
  Freedom freedom = Freedom::all;

  Index parts() const { return value.imag() > 0 ? 2 : 1; }
  Index states() const { return parts() * size; }
  Index parameters() const {
    return value == 0.0 ? 0 : std::max<Index>(Index(freedom) + parts() - 2, 0);
  }
};
using JordanBlocks = std::vector<JordanBlock>;

inline Index count_states(const JordanBlocks& blocks) {
  Index states = 0;
  for (const JordanBlock& block : blocks) states += block.states();
  return states;
}

inline constexpr Index tile_steps = 128;
// A mode counts as alive until it has decayed by e to this power.
inline constexpr double alive_exponent = 8;
// Powers below e to this one are taken as 0, well before the subnormal numbers, which are slow.
inline constexpr double lowest_exponent = -300;

// A chain spans T_j(x) value^(t - anchor) for j < size, where T_j is a Chebyshev polynomial and x
// runs over [-1, 1] while the mode is alive. Unlike powers of J, these columns are well conditioned
// and never overflow within the series: a growing mode is anchored at its end. The eigenvalue 0
// spans unit impulses.
class BlockTrajectory {
 public:
  BlockTrajectory(const JordanBlock& block, Index length) : block_(block) {
    if (block.value == 0.0) return;
    rate_ = std::log(block.value);
    growing_ = rate_.real() > 0;
    const double alive = std::min(length - 1.0, alive_exponent / std::abs(rate_.real()));
    half_ = std::max<double>(alive, block.size) / 2;
    anchor_ = growing_ ? length - 1 : 0;
    centre_ = growing_ ? anchor_ - half_ : half_;
    // Falling powers by doubling, so that each carries few roundings.
    real_(0) = 1, imag_(0) = 0;
    for (Index k = 1; k < tile_steps; k *= 2) {
      const Complex factor = power(growing_ ? -k : k);
      real_.segment(k, k) = factor.real() * real_.head(k) - factor.imag() * imag_.head(k);
      imag_.segment(k, k) = factor.real() * imag_.head(k) + factor.imag() * real_.head(k);
    }
    if (growing_) real_.reverseInPlace(), imag_.reverseInPlace();
  }

  // Writes the steps from `first` on into `out`, a row a state. If `slope` has rows, it gets the
  // part of the last link's derivative by log(value) that the chain itself does not span.
  void fill(Index first, const Tile& out, const Tile& slope) const {
    const Index count = out.columns, parts = block_.parts(), size = block_.size;
    const auto link = [&](Index j, Index part) {
      return Eigen::Map<Eigen::ArrayXd>(j < size ? out.row(j * parts + part) : slope.row(part),
                                        count);
    };
    if (block_.value == 0.0) {
      out.matrix().setZero();
      for (Index t = first; t < std::min(size, first + count); ++t) out.row(t)[t - first] = 1;
      return;
    }
    const Index from = growing_ ? tile_steps - count : 0;
    const Complex scale = power(first + (growing_ ? count - 1 : 0) - anchor_);
    const auto real = real_.segment(from, count), imag = imag_.segment(from, count);
    link(0, 0) = scale.real() * real - scale.imag() * imag;
    if (parts == 2) link(0, 1) = scale.real() * imag + scale.imag() * real;

    static const Steps steps = Steps::LinSpaced(0, tile_steps - 1);
    const auto x = (steps.head(count) + (first - centre_)) * (1 / half_);
    for (Index part = 0; part < parts; ++part) {
      for (Index j = 1; j < size; ++j) {
        link(j, part) = x * link(j - 1, part);
        if (j > 1) link(j, part) = 2 * link(j, part) - link(j - 2, part);
      }
      if (slope.rows) link(size, part) = half_ * x * link(size - 1, part);
    }
  }

  // Row j holds the weights z with link j (origin + h) = sum over i of z_i C(h, i) value^(h - i),
  // which are the entries of J^h. The Chebyshev recurrence runs on those weights.
  Eigen::MatrixXcd in_jordan_form(Index origin) const {
    const Index size = block_.size;
    Eigen::MatrixXcd weights = Eigen::MatrixXcd::Zero(size, size);
    if (block_.value == 0.0) {
      for (Index j = origin; j < size; ++j) weights(j, j - origin) = 1;
      return weights;
    }
    weights(0, 0) = power(origin - anchor_);
    for (Index j = 1; j < size; ++j)
      for (Index i = 0; i <= j; ++i) {
        Complex product = (origin + i - centre_) * weights(j - 1, i);
        if (i) product += double(i) * block_.value * weights(j - 1, i - 1);
        weights(j, i) = j == 1 ? product / half_ : 2.0 * product / half_ - weights(j - 2, i);
      }
    return weights;
  }

 private:
  using Steps = Eigen::Array<double, tile_steps, 1>;

  Complex power(Index exponent) const {
    const Complex logarithm = rate_ * double(exponent);
    return logarithm.real() < lowest_exponent ? 0.0 : std::exp(logarithm);
  }

  JordanBlock block_;
  Complex rate_;
  bool growing_ = false;
  Index anchor_ = 0;
  double centre_ = 0, half_ = 1;
  Steps real_, imag_;
};

// All chains for a series of `length` steps: `states` rows, then `slopes` rows of derivatives.
class Trajectories {
 public:
  Trajectories(const JordanBlocks& blocks, Index length, bool with_slopes = false)
      : states(count_states(blocks)) {
    for (Index row = 0; const JordanBlock& block : blocks) {
      const Index slope_rows = with_slopes && block.parameters() ? block.parts() : 0;
      placed_.push_back(
          {BlockTrajectory(block, length), row, block.states(), states + slopes, slope_rows});
      row += block.states(), slopes += slope_rows;
    }
  }

  // At most `tile_steps` steps from `first` on.
  void fill(Index first, const Tile& tile) const {
    for (const auto& [chain, row, rows, slope_row, slope_rows] : placed_)
      chain.fill(first, tile.slice(row, rows), tile.slice(slope_row, slope_rows));
  }

  Index states, slopes = 0;

 private:
  struct Placed {
    BlockTrajectory chain;
    Index row, rows, slope_row, slope_rows;
  };
  std::vector<Placed> placed_;
};

// Fills `out` (steps by channels) from step `first` on, at O(states) a step and channel.
// `readout` is channels by states.
inline void roll_out(const Trajectories& trajectories, ConstView readout, Index first, View out,
                     Team& team) {
  TileBuffer states(trajectories.states, tile_steps), values(out.cols(), tile_steps);
  for (Index done = 0; done < out.rows(); done += tile_steps) {
    team.checkpoint();
    const Index count = std::min(tile_steps, out.rows() - done);
    trajectories.fill(first + done, states.window(0, count));
    values.matrix().setZero();
    add_mix(readout, states.window(0, count), values.window(0, count));
    out.middleRows(done, count) = values.matrix().leftCols(count).transpose();
  }
}

// The readout A with which the steps from `origin` on are A J^h y, where y has a one in the first
// state of each chain's last link and J has blocks [[a, b], [-b, a]].
inline Matrix jordan_readout(const JordanBlocks& blocks, Index length, ConstView readout,
                             Index origin) {
  Matrix result(readout.rows(), readout.cols());
  for (Index first = 0; const JordanBlock& block : blocks) {
    const Eigen::MatrixXcd weights = BlockTrajectory(block, length).in_jordan_form(origin);
    const Index parts = block.parts();
    for (Index channel = 0; channel < readout.rows(); ++channel)
      for (Index i = 0; i < block.size; ++i) {
        Complex sum = 0;
        for (Index j = 0; j < block.size; ++j) {
          const double* link = readout.row(channel).data() + first + j * parts;
          sum += Complex(link[0], parts == 2 ? -link[1] : 0) * weights(j, i);
        }
        double* target = &result(channel, first + (block.size - 1 - i) * parts);
        target[0] = sum.real();
        if (parts == 2) target[1] = sum.imag();
      }
    first += block.states();
  }
  return result;
}

// Fills `out` with the first entries of W x, W^2 x, ...: the unreduced network's forecast.
inline void roll_out_dense(ConstView weights, Vector state, View out, Team& team) {
  for (Index step = 0; step < out.rows(); ++step) {
    team.checkpoint();
    state = weights * state;
    out.row(step) = state.head(out.cols());
  }
}

}  // namespace echocast::lrnn
