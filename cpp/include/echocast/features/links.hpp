// A sparse square matrix in slices of eight rows, laid out for products with one state or one a
// lane.
//
// A slot holds one link of each row of a slice. When those eight links come from eight
// neighbouring units (wrapping round), the matrix is "striped" and a slot is one vector load.
// echocast draws its reservoirs so. Any other pattern works too, with an index for each link.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "echocast/features/scattered.hpp"
#include "echocast/support/tile.hpp"

namespace echocast {

class Links {
 public:
  static constexpr Index height = 8;
  // Indices are 32 bits wide, and are multiplied by `lanes`.
  static constexpr Index max_units = 1 << 27;

  // The widest pack that a slice fills: with AVX-512, floats fill only half a register.
  template <class T>
  using SlicePack = typename Eigen::internal::find_best_packet<T, height>::type;
  template <class T>
  static constexpr Index slice_width = std::min(simd::width_of<T>, height);

  // From compressed sparse rows.
  Links(std::span<const std::int64_t> offsets, std::span<const std::int64_t> columns,
        std::span<const double> values)
      : units_(std::ssize(offsets) - 1) {
    require(units_ > 0 && units_ < max_units && offsets.front() == 0 &&
                std::ranges::is_sorted(offsets) && offsets.back() == std::ssize(columns) &&
                columns.size() == values.size() &&
                std::ranges::all_of(
                    columns, [&](Index c) { return c >= 0 && c < units_; }),
            "the reservoir's weights are not a valid square sparse matrix");

    // Each link as (the source of its stripe, weight), in order within a row.
    std::vector<std::pair<Index, double>> links(values.size());
    const auto of = [&](Index row) {
      return std::span(links).subspan(offsets[row], offsets[row + 1] - offsets[row]);
    };
    for (Index row = 0; row < units_; ++row) {
      const Index rank = row % height;
      for (Index i = offsets[row]; i < offsets[row + 1]; ++i)
        links[i] = {columns[i] - rank + (columns[i] < rank ? units_ : 0), values[i]};
      std::ranges::sort(of(row));
      const auto source = &std::pair<Index, double>::first;
      striped_ = striped_ && std::ranges::equal(of(row), of(row - rank), {}, source, source);
      if (rank == 0) slots_.push_back(slots_.back());
      slots_.back() = std::max(slots_.back(), slots_.end()[-2] + std::ssize(of(row)));
    }

    weights_ = DualBuffer(slots_.back() * height);
    sources_.resize(slots_.back() * (striped_ ? 1 : height));
    for (Index row = 0; row < units_; ++row) {
      Index slot = slots_[row / height];
      for (const auto& [source, weight] : of(row)) {
        const Index at = slot * height + row % height;
        weights_.set(at, weight);
        striped_ ? sources_[slot] = source : sources_[at] = source + row % height;
        ++slot;
      }
    }
    if (!striped_ && units_ <= ScatteredLinks::max_units)
      scattered_.emplace(SparseRows{offsets, columns, values});
  }

  // sums += the matrix times a wrapped state. sums has room for whole slices.
  template <class T>
  EIGEN_ALWAYS_INLINE void add_product(const T* state, T* sums) const {
    if (scattered_) return scattered_->add_product(state, sums);
    for (Index row = 0; row < units_; row += height) add_slice(row / height, state, sums + row);
  }

  Index units() const { return units_; }
  Index count() const { return slots_.back() * height; }

  // Rows in a state buffer: the units, then a copy of the first ones for stripes that wrap.
  Index extent() const { return round_up(units_, height) + height; }

  template <Index Width, class T>
  void wrap(T* state) const {
    if (units_ >= height) return void(std::copy_n(state, height * Width, state + units_ * Width));
    for (Index i = 0; i < height * Width; ++i) state[units_ * Width + i] = state[i];
  }

  // sums += one slice times a wrapped state.
  template <class T>
  EIGEN_ALWAYS_INLINE void add_slice(Index slice, const T* state, T* sums) const {
    using namespace simd;
    using Pack = SlicePack<T>;
    constexpr Index width = slice_width<T>;
    const T* const weights = weights_.data<T>();
    const Index first = slots_[slice], last = slots_[slice + 1];
    // Two chains of sums hide the latency of a multiply-add.
    constexpr Index packs = height / width;
    Pack even[packs], odd[packs];
    unroll<packs>(
        [&](auto p) { even[p] = load<Pack>(sums + p * width), odd[p] = broadcast<Pack>(0); });
    const auto add_all = [&](auto sources) {
      const auto add = [&](Index slot, Pack* chain) {
        unroll<packs>([&](auto p) {
          chain[p] = pmadd(load<Pack>(&weights[slot * height + p * width]),
                           sources(slot, p * width), chain[p]);
        });
      };
      Index slot = first;
      for (; slot + 1 < last; slot += 2) add(slot, even), add(slot + 1, odd);
      if (slot < last) add(slot, even);
    };
    striped_ ? add_all([&](Index slot, Index r) { return load<Pack>(state + sources_[slot] + r); })
             : add_all([&](Index slot, Index r) {
                 return gather<Pack>(state, &sources_[slot * height + r]);
               });
    unroll<packs>([&](auto p) { store(sums + p * width, padd(even[p], odd[p])); });
  }

  // The same for `lanes` states at once, on the N rows from `row`. sums is N x lanes.
  template <Index N, class T>
  EIGEN_ALWAYS_INLINE void add_rows(Index row, const T* states, simd::PackOf<T>* sums) const {
    using namespace simd;
    constexpr Index packs = lanes_of<T> / width_of<T>;
    const T* const weights = weights_.data<T>();
    const Index slice = row / height, rank = row % height;
    const auto add = [&](auto source) {
      for (Index slot = slots_[slice], last = slots_[slice + 1]; slot < last; ++slot)
        unroll<N>([&](auto r) {
          const PackOf<T> weight = broadcast<PackOf<T>>(weights[slot * height + rank + r]);
          const T* from = states + source(slot, rank + r) * lanes_of<T>;
          unroll<packs>([&](auto p) {
            sums[r * packs + p] = pmadd(weight, load(from + p * width_of<T>), sums[r * packs + p]);
          });
        });
    };
    striped_ ? add([&](Index slot, Index r) { return sources_[slot] + r; })
             : add([&](Index slot, Index r) { return Index{sources_[slot * height + r]}; });
  }

 private:
  Index units_;
  std::optional<ScatteredLinks> scattered_;
  bool striped_ = true;
  std::vector<Index> slots_{0};  // where each slice starts
  std::vector<std::int32_t> sources_;
  DualBuffer weights_;
};

}  // namespace echocast
