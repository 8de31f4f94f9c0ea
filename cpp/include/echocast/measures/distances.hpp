// Distances between groups of points, and how many of them are within a limit.
#pragma once

#include "echocast/measures/tree.hpp"

namespace echocast::measures {

// Euclidean distances are kept squared throughout.
enum class Norm { euclidean, maximum };

// Eigen's packets cannot count the results of comparisons; the compiler's own vectors can.
template <class T>
struct CompilerVector {
  static constexpr Index bytes = 8 * simd::width, size = bytes / sizeof(T);
  typedef T Values __attribute__((vector_size(bytes)));

  static EIGEN_ALWAYS_INLINE Values load(const T* from) {
    Values values;
    __builtin_memcpy(&values, from, bytes);
    return values;
  }
};

// The distance so far, extended by the gap in one more coordinate.
template <Norm norm, class V>
EIGEN_ALWAYS_INLINE V extend(V distance, V gap) {
  if constexpr (norm == Norm::maximum) {
    // Without their sign, floats are ordered as their bits are, with NaN above all.
    using Bits = decltype(gap < gap);
    const Bits size = Bits(gap) & ~Bits(-V{});
    return V(Bits(distance) > size ? Bits(distance) : size);
  } else {
    V square = gap * gap;
    // A fused multiply-add would round doubles otherwise than a plain sum does, and move ties.
    if constexpr (sizeof(gap[0]) == sizeof(double)) EIGEN_OPTIMIZATION_BARRIER(square);
    return distance + square;
  }
}

// A batch of distances that stays in the first-level cache.
template <Norm norm, class T>
class Distances {
  using L = CompilerVector<T>;
  using Values = typename L::Values;
  static constexpr Index side = KdTree::leaf_size, vectors = side * side / L::size;

 public:
  static constexpr Index size = side * side;

  // From each point of one leaf to each point of another.
  void between(const T* first, const T* second, Index dim) {
    constexpr Index rows = 4, columns = 2;
    Values* out = values_;
    for (Index i = 0; i < side; i += rows)
      for (Index j = 0; j < side; j += columns * L::size) {
        Values sums[rows * columns] = {};
        for (Index k = 0; k < dim * side; k += side)
          simd::unroll<rows * columns>([&](auto s) {
            const Values others = L::load(second + k + j + s % columns * L::size);
            sums[s] = extend<norm>(sums[s], others - first[k + i + s / columns]);
          });
        simd::unroll<rows * columns>([&](auto s) { *out++ = sums[s]; });
      }
  }

  // From the points at start, start + 1, ... to those `offset` steps later; NaN past the end.
  void along(const DelayVectors& points, Index start, Index offset) {
    const Index count = std::min(size, points.size() - offset - start);
    Eigen::Array<double, size, 1> gaps;
    gaps.tail(size - count).setConstant(std::numeric_limits<double>::quiet_NaN());
    std::ranges::fill(values_, Values{});
    for (Index k = 0; k < points.dim(); ++k) {
      const double* x = points.coordinate(k) + start;
      gaps.head(count) = Vector::Map(x + offset, count) - Vector::Map(x, count);
      for (Index v = 0; v < vectors; ++v)
        values_[v] = extend<norm>(values_[v], L::load(&gaps[v * L::size]));
    }
  }

  // How many are at most `inner`, and how many are at most `outer`.
  std::pair<Index, Index> count_within(T inner, T outer) const {
    using Tally = decltype(Values{} <= inner);
    const auto add = [](Tally& tally, Values values, T limit) {
      // AVX-512 adds under a mask; elsewhere a true comparison is -1.
      if constexpr (L::bytes == 64)
        tally = values <= limit ? tally + 1 : tally;
      else
        tally -= values <= limit;
    };
    Tally tallies[4] = {};
    for (Index v = 0; v < vectors; v += 2)
      simd::unroll<4>([&](auto c) { add(tallies[c], values_[v + c % 2], c < 2 ? inner : outer); });
    // Both counts fit in one integer, so one sum across the lanes serves them.
    const Tally both = tallies[0] + tallies[1] + ((tallies[2] + tallies[3]) << 16);
    auto total = both[0];
    simd::unroll<L::size - 1>([&](auto lane) { total += both[lane + 1]; });
    return {total & 0xffff, total >> 16};
  }

  Index count_within(T limit) const { return count_within(limit, limit).first; }

 private:
  Values values_[vectors];
};

}  // namespace echocast::measures
