// The open loop that sums each sequence up: statistics of its features over time.
#pragma once

#include <array>
#include <numbers>

#include "echocast/engine/sweep.hpp"

namespace echocast {

// An even feature x gives its course: the means of x[t] cos(pi k (t + 1/2) / length) for k = 0..3.
// An odd one gives its maximum, minimum, standard deviation and mean absolute change.
inline constexpr Index pooled_statistics = 4;

namespace detail {

// A sink for whole sequences. It writes each one's row of `out` when its lanes have ended.
class Pool {
 public:
  static constexpr Index tile_columns = 128;

  explicit Pool(const View& out)
      : out_(out),
        features_(out.cols() / pooled_statistics),
        weights_(pooled_statistics + 1, tile_columns),
        totals_(features_ * slots * lanes) {}

  void operator()(const FeatureTile& filled) {
    if (filled.step == 0) start(filled);
    weigh(filled);
    for (Index i = 0; i < features_; ++i)
      for_each_pack(filled.width, [&]<class V>(V, Index lane) {
        i % 2 ? add_variation<V>(filled, i, lane) : add_course<V>(filled, i, lane);
      });
    const Index done = filled.step + filled.tile.columns / filled.width;
    for (Index lane = 0; const Segment& segment : filled.segments) {
      if (filled.step < segment.end && segment.end <= done) finish(segment.sequence, lane);
      ++lane;
    }
  }

 private:
  // What is kept of an odd feature. Sums are about its first value, so that they do not cancel.
  enum Slot { high, low, square, change, sum, first, previous, slots };
  // The row of `weights_` that is infinite where a lane has ended, and 0 elsewhere.
  static constexpr Index ended = pooled_statistics;

  double* total(Index feature, Index slot) const {
    return &totals_[(feature * slots + slot) * lanes];
  }

  void start(const FeatureTile& filled) {
    std::fill_n(totals_.data(), features_ * slots * lanes, 0);
    for (Index i = 1; i < features_; i += 2)
      for (const Slot slot : {high, low, first, previous})
        std::copy_n(filled.tile.row(i), filled.width, total(i, slot));
  }

  // Row k of `weights_` becomes cosine k over the length, and 0 where a lane has ended.
  void weigh(const FeatureTile& filled) {
    for (Index k = 0; k <= ended; ++k)
      std::fill_n(weights_.row(k), filled.tile.columns, k == ended ? INFINITY : 0);
    filled.for_each_lane([&](Index, Index row, Index count, Index column) {
      const double share = 1.0 / filled.segments[column % filled.width].end;
      for (Index t = row; t < row + count; ++t, column += filled.width) {
        const double c = std::cos(std::numbers::pi * (t + 0.5) * share);
        for (Index k = 0; const double cosine : {1.0, c, 2 * c * c - 1, (4 * c * c - 3) * c, 0.0})
          weights_.row(k++)[column] = share * cosine;
      }
    });
  }

  template <class V>
  [[gnu::flatten]] void add_course(const FeatureTile& filled, Index feature, Index lane) {
    using namespace simd;
    V sums[pooled_statistics];
    unroll<pooled_statistics>([&](auto k) { sums[k] = load<V>(total(feature, k) + lane); });
    for (Index c = lane; c < filled.tile.columns; c += filled.width) {
      const V value = load<V>(filled.tile.row(feature) + c);
      unroll<pooled_statistics>(
          [&](auto k) { sums[k] = pmadd(load<V>(weights_.row(k) + c), value, sums[k]); });
    }
    unroll<pooled_statistics>([&](auto k) { store(total(feature, k) + lane, sums[k]); });
  }

  template <class V>
  [[gnu::flatten]] void add_variation(const FeatureTile& filled, Index feature, Index lane) {
    using namespace simd;
    V own[slots];
    unroll<slots>([&](auto k) { own[k] = load<V>(total(feature, k) + lane); });
    for (Index c = lane; c < filled.tile.columns; c += filled.width) {
      const V value = load<V>(filled.tile.row(feature) + c), gap = psub(value, own[first]);
      const V share = load<V>(weights_.row(0) + c), barrier = load<V>(weights_.row(ended) + c);
      own[high] = pmax(own[high], psub(value, barrier));
      own[low] = pmin(own[low], padd(value, barrier));
      own[sum] = pmadd(share, gap, own[sum]);
      own[square] = pmadd(pmul(share, gap), gap, own[square]);
      own[change] = pmadd(share, Eigen::internal::pabs(psub(value, own[previous])), own[change]);
      own[previous] = value;
    }
    unroll<slots>([&](auto k) { store(total(feature, k) + lane, own[k]); });
  }

  void finish(Index sequence, Index lane) {
    for (Index i = 0; i < features_; ++i) {
      double* to = &out_(sequence, i * pooled_statistics);
      for (Index k = 0; k < pooled_statistics; ++k) to[k] = total(i, k)[lane];
      const double mean = total(i, sum)[lane];
      if (i % 2) to[square] = std::sqrt(std::max(to[square] - mean * mean, 0.0));
    }
  }

  View out_;
  Index features_;
  TileBuffer weights_;
  Buffer totals_;
};

}  // namespace detail

// Row s of `out` receives the statistics of sequence s, from zero states: first those of
// features[0], which reads it forwards, then those of features[1], which reads it backwards.
//
// Sequences are never split, since slow reservoirs remember too long for a seam to hold.
inline void pool(const std::array<Features, 2>& features, std::span<const Rows> sequences, View out,
                 Team& team) {
  const Index count = std::ssize(sequences), inputs = features[0].inputs;
  require(features[1].inputs == inputs && out.rows() == count &&
              out.cols() == pooled_statistics * (features[0].size + features[1].size),
          "the directions or the output do not match the features");
  const auto input_for = [&](const Features& own) {
    return Input{{}, Scaling::none(inputs), Matrix::Zero(count, own.state_size)};
  };
  Input input[] = {input_for(features[0]), input_for(features[1])};
  Task whole;
  for (Rows rows : sequences) {
    require(rows.rows > 0 && rows.columns == inputs, "the inputs do not match the features");
    whole.push_back({std::ssize(whole), 0, 0, rows.rows, true});
    input[0].sequences.push_back({rows});
    rows.data += (rows.rows - 1) * rows.row_stride, rows.row_stride *= -1;
    input[1].sequences.push_back({rows});
  }

  const Index min_task_rows = min_task_cost / (features[0].cost + row_overhead) + 1;
  const auto plan = group_sequences(std::move(whole), min_task_rows);
  team.for_each(2 * std::ssize(plan), [&](Index i) {
    const Features& own = features[i % 2];
    detail::Pool sink({out.data() + i % 2 * pooled_statistics * features[0].size, count,
                       pooled_statistics * own.size, Eigen::OuterStride<>(out.outerStride())});
    detail::run_task(own, input[i % 2], plan[i / 2], {detail::Pool::tile_columns}, sink, team);
  });
}

}  // namespace echocast
