// Ordinal patterns: the order of the values in each delay vector.
#pragma once

#include <array>
#include <cstdint>

#include "echocast/measures/distances.hpp"

namespace echocast::measures {

// Numbers each point's pattern by its place among all permutations, from 0 for rising values to
// dim! - 1 for falling ones (the Lehmer code). Of two equal values, the earlier counts as lower.
class OrdinalPatterns {
 public:
  static constexpr Index max_dim = 20;  // 21! overflows

  explicit OrdinalPatterns(const DelayVectors& points) : points_(points) {
    require(points.dim() <= max_dim, "the patterns are too long to number");
    for (Index k = points.dim() - 1; k >= 0; --k) weights_[k] = kinds_, kinds_ *= points.dim() - k;
  }

  // The pattern at each time.
  Counts codes(Team& team) const {
    Counts codes(points_.size());
    for_each(0, team, [&](Index time, Index code) { codes[time] = code; });
    return codes;
  }

  // How often each pattern occurs.
  Counts counts(Team& team) const {
    require(kinds_ <= points_.size(), "there are more kinds of pattern than points");
    Counts counts = Counts::Zero(kinds_);
    const Index counted = kinds_ <= few_kinds ? count_in_lanes(counts, team) : 0;
    for_each(counted, team, [tally = counts.data()](Index, Index code) { ++tally[code]; });
    return counts;
  }

 private:
  using L = CompilerVector<double>;
  using Codes = decltype(L::Values{} < L::Values{});
  using Bytes = CompilerVector<std::uint8_t>::Values;
  static constexpr Index vectors = 8, batch = vectors * L::size;
  static constexpr Index few_kinds = 24;  // of up to four values

  // With few kinds, comparing a whole batch with each kind beats adding to a table point by point.
  // Returns how many points it has counted.
  Index count_in_lanes(Counts& counts, Team& team) const {
    const Index end = points_.size() / batch * batch;
    for (Index time = 0; time < end;) {
      team.checkpoint();
      // A byte for each point, in any order, and no more batches than a byte can count.
      Codes packed[255];
      Index filled = 0;
      for (; filled < std::ssize(packed) && time < end; ++filled, time += batch) {
        const auto codes = batch_at(time);
        Codes bytes = {};
        simd::unroll<vectors>([&](auto v) { bytes |= codes[v] << 8 * v; });
        packed[filled] = bytes;
      }
      for (std::uint8_t kind = 0; kind < kinds_; ++kind) {
        Bytes tally = {};
#pragma GCC unroll 8
        for (Index i = 0; i < filled; ++i) tally -= Bytes(Bytes(packed[i]) == kind);
        unsigned total = 0;
        for (Index lane = 0; lane < batch; ++lane) total += tally[lane];
        counts[kind] += total;
      }
    }
    return end;
  }

  // Calls use(time, code) for every point from `time` on.
  template <class Use>
  void for_each(Index time, Team& team, Use use) const {
    const Index size = points_.size();
    for (; time + batch <= size; time += batch) {
      if (time % (1 << 16) == 0) team.checkpoint();
      const auto codes = batch_at(time);
      for (Index i = 0; i < batch; ++i) use(time + i, codes[i / L::size][i % L::size]);
    }
    for (; time < size; ++time) {
      Index code = 0;
      for_each_pair(time, [&](const double* earlier, const double* later, Index weight) {
        code += (*later < *earlier) * weight;
      });
      use(time, code);
    }
  }

  EIGEN_ALWAYS_INLINE std::array<Codes, vectors> batch_at(Index time) const {
    std::array<Codes, vectors> codes = {};
    for_each_pair(time, [&](const double* earlier, const double* later, Index weight) {
      simd::unroll<vectors>([&](auto v) {
        codes[v] += (L::load(later + v * L::size) < L::load(earlier + v * L::size)) & weight;
      });
    });
    return codes;
  }

  template <class Compare>
  EIGEN_ALWAYS_INLINE void for_each_pair(Index time, Compare compare) const {
    for (Index i = 0; i + 1 < points_.dim(); ++i)
      for (Index j = i + 1; j < points_.dim(); ++j)
        compare(points_.coordinate(i) + time, points_.coordinate(j) + time, weights_[i]);
  }

  const DelayVectors& points_;
  Index weights_[max_dim], kinds_ = 1;
};

}  // namespace echocast::measures
