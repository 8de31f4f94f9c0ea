// Two layouts of a sparse matrix with no pattern, for products with one state.
//
// Both cut the rows into slices of eight. A slot holds one link of each row of a slice, or a zero.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <variant>
#include <vector>

#include "echocast/support/tile.hpp"

namespace echocast {

// Compressed sparse rows, already checked.
struct SparseRows {
  std::span<const std::int64_t> offsets, columns;
  std::span<const double> values;

  Index size() const { return std::ssize(offsets) - 1; }
  Index length(Index row) const { return offsets[row + 1] - offsets[row]; }
};

// Each link's source is loaded alone, so the time goes on loads. Rows of like length share a slice,
// which leaves few zeros, and one load brings four indices.
class SortedLinks {
 public:
  static constexpr Index height = 8, max_units = 1 << 16;

  explicit SortedLinks(const SparseRows& matrix) : rows_(matrix.size()) {
    std::iota(rows_.begin(), rows_.end(), 0);
    std::ranges::stable_sort(rows_, {}, [&](Index row) { return -matrix.length(row); });
    for (Index i = 0; i < matrix.size(); i += height)
      starts_.push_back(starts_.back() + matrix.length(rows_[i]));
    weights_ = DualBuffer(starts_.back() * height), sources_.resize(starts_.back());
    for (Index i = 0; i < matrix.size(); ++i)
      for (Index k = 0, rank = i % height; k < matrix.length(rows_[i]); ++k) {
        const Index slot = starts_[i / height] + k, link = matrix.offsets[rows_[i]] + k;
        weights_.set(slot * height + rank, matrix.values[link]);
        sources_[slot][rank / 4] |= std::uint64_t(matrix.columns[link]) << rank % 4 * 16;
      }
    // Rows that fill the last slice add their zeros past the last unit.
    while (rows_.size() % height) rows_.push_back(rows_.size());
  }

  // sums += matrix * state, where sums has room for whole slices.
  template <class Scalar>
  void add_product(const Scalar* state, Scalar* sums) const {
    typedef Scalar Part __attribute__((vector_size(width * sizeof(Scalar))));
    for (Index slice = 0; slice + 1 < std::ssize(starts_); ++slice) {
      Part totals[parts] = {};
      for (Index slot = starts_[slice]; slot < starts_[slice + 1]; ++slot)
        simd::unroll<parts>([&](auto p) {
          const std::uint64_t four = sources_[slot][p * width / 4];
          Part values, weights;
          simd::unroll<width>([&](auto r) {
            values[r()] = state[std::uint16_t(four >> (p * width + r) % 4 * 16)];
          });
          std::memcpy(&weights, weights_.data<Scalar>() + slot * height + p * width,
                      sizeof weights);
          totals[p] += weights * values;
        });
      simd::unroll<height>(
          [&](auto r) { sums[rows_[slice * height + r]] += totals[r / width][r % width]; });
    }
  }

 private:
  static constexpr Index width = std::min<Index>(simd::width, 4), parts = height / width;

  std::vector<std::int32_t> rows_;  // longest first
  std::vector<Index> starts_{0};    // the first slot of each slice
  DualBuffer weights_;
  std::vector<std::array<std::uint64_t, height / 4>> sources_;  // 16 bits each
};

// A slot's sources all lie in a window of sixteen units, so two loads and one permute fetch them.
class WindowedLinks {
 public:
  static constexpr Index height = 8, window = 2 * height;

  explicit WindowedLinks(const SparseRows& matrix) {
    std::vector<double> weights;
    weights.reserve(2 * matrix.values.size());
    // Each row's links that have no slot yet, lowest column last.
    std::vector<std::pair<Index, double>> left[height];
    for (Index first = 0; first < matrix.size(); first += height) {
      for (Index row = first; row < std::min(first + height, matrix.size()); ++row) {
        for (Index link = matrix.offsets[row + 1]; link-- > matrix.offsets[row];)
          left[row - first].emplace_back(matrix.columns[link], matrix.values[link]);
        std::ranges::sort(left[row - first], std::greater{});
      }
      while (add_slot(left, matrix.size(), weights)) continue;
      starts_.push_back(slots());
    }
    weights_ = DualBuffer(weights);
  }

  Index slots() const { return std::ssize(windows_); }

  // sums += matrix * state, where sums has room for whole slices, and state for one more.
  template <class Scalar>
  void add_product(const Scalar* state, Scalar* sums) const {
    typedef Scalar Pack __attribute__((vector_size(height * sizeof(Scalar))));
    for (Index slice = 0; slice + 1 < std::ssize(starts_); ++slice) {
      // Two chains of sums hide the latency of a multiply-add.
      Pack even, odd = {};
      std::memcpy(&even, sums + slice * height, sizeof even);
      Index slot = starts_[slice];
      for (; slot + 1 < starts_[slice + 1]; slot += 2)
        add(slot, state, even), add(slot + 1, state, odd);
      if (slot < starts_[slice + 1]) add(slot, state, even);
      even += odd;
      std::memcpy(sums + slice * height, &even, sizeof even);
    }
  }

 private:
  // Opens a window at the lowest column left, and takes each row's next link if it lies there.
  bool add_slot(std::span<std::vector<std::pair<Index, double>>> left, Index units,
                std::vector<double>& weights) {
    Index lowest = units;
    for (const auto& links : left)
      if (!links.empty()) lowest = std::min(lowest, links.back().first);
    if (lowest == units) return false;
    const Index start = lowest / height * height;
    windows_.push_back(start), weights.resize(slots() * height), places_.push_back(0);
    for (Index rank = 0; rank < height; ++rank) {
      auto& links = left[rank];
      if (links.empty() || links.back().first >= start + window) continue;
      weights.end()[rank - height] = links.back().second;
      places_.back() |= std::uint32_t(links.back().first - start) << 4 * rank;
      links.pop_back();
    }
    return true;
  }

  template <class Scalar, class Pack>
  EIGEN_ALWAYS_INLINE void add(Index slot, const Scalar* state, Pack& sum) const {
    using Place = std::conditional_t<sizeof(Scalar) == 8, std::int64_t, std::int32_t>;
    typedef Place Places __attribute__((vector_size(height * sizeof(Scalar))));
    Pack low, high, weights, values;
    std::memcpy(&low, state + windows_[slot], sizeof low);
    std::memcpy(&high, state + windows_[slot] + height, sizeof high);
    std::memcpy(&weights, weights_.data<Scalar>() + slot * height, sizeof weights);
    // A permute reads only the low four bits of each place.
    const Places places = (Places{} + Place(places_[slot])) >> Places{0, 4, 8, 12, 16, 20, 24, 28};
#if __has_builtin(__builtin_shuffle)
    values = __builtin_shuffle(low, high, places);
#else
    for (Index r = 0; r < height; ++r) values[r] = state[windows_[slot] + (places[r] & 15)];
#endif
    sum += weights * values;
  }

  std::vector<Index> starts_{0};       // the first slot of each slice
  std::vector<std::int32_t> windows_;  // the first unit of each slot's window
  std::vector<std::uint32_t> places_;  // within the window, four bits for each row
  DualBuffer weights_;
};

// Whichever layout is faster for this matrix and this instruction set.
class ScatteredLinks {
 public:
  static constexpr Index max_units = SortedLinks::max_units;

  explicit ScatteredLinks(const SparseRows& matrix) : layout_(layout_for(matrix)) {}

  template <class Scalar>
  void add_product(const Scalar* state, Scalar* sums) const {
    std::visit([&](const auto& layout) { layout.add_product(state, sums); }, layout_);
  }

 private:
  // Only AVX-512 permutes two tables in one instruction. With AVX2, windows take nine times as
  // long.
#if defined(__AVX512VL__) && __has_builtin(__builtin_shuffle)
  using Layout = std::variant<SortedLinks, WindowedLinks>;

  static Layout layout_for(const SparseRows& matrix) {
    // A density of 0.1 gives 4.4. Emptier slots save too few loads.
    constexpr Index min_links_per_slot = 4;
    WindowedLinks windowed(matrix);
    if (std::ssize(matrix.values) >= min_links_per_slot * windowed.slots()) return windowed;
    return SortedLinks(matrix);
  }
#else
  using Layout = std::variant<SortedLinks>;

  static Layout layout_for(const SparseRows& matrix) { return SortedLinks(matrix); }
#endif

  Layout layout_;
};

}  // namespace echocast
