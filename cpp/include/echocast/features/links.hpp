// A sparse square matrix in slices of eight rows, laid out for products with one or eight states.
//
// A slot holds one link of each row of a slice. When those eight links come from eight
// neighbouring units (wrapping round), the matrix is "striped" and a slot is one vector load.
// echocast draws its reservoirs so. Any other pattern works too, with an index for each link.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "echocast/support/tile.hpp"

namespace echocast {

class Links {
 public:
  static constexpr Index height = 8;
  // Indices are 32 bits wide, and are multiplied by `lanes`.
  static constexpr Index max_units = 1 << 27;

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

    weights_ = Buffer(slots_.back() * height);
    sources_.resize(slots_.back() * (striped_ ? 1 : height));
    for (Index row = 0; row < units_; ++row) {
      Index slot = slots_[row / height];
      for (const auto& [source, weight] : of(row)) {
        const Index at = slot * height + row % height;
        weights_[at] = weight;
        striped_ ? sources_[slot] = source : sources_[at] = source + row % height;
        ++slot;
      }
    }
  }

  Index units() const { return units_; }
  Index count() const { return slots_.back() * height; }

  // Rows in a state buffer: the units, then a copy of the first ones for stripes that wrap.
  Index extent() const { return round_up(units_, height) + height; }

  template <Index Width>
  void wrap(double* state) const {
    if (units_ >= height) return void(std::copy_n(state, height * Width, state + units_ * Width));
    for (Index i = 0; i < height * Width; ++i) state[units_ * Width + i] = state[i];
  }

  // sums += one slice times a wrapped state.
  EIGEN_ALWAYS_INLINE void add_slice(Index slice, const double* state, double* sums) const {
    using namespace simd;
    const Index first = slots_[slice], last = slots_[slice + 1];
    // Two chains of sums hide the latency of a multiply-add.
    constexpr Index packs = height / width;
    Pack even[packs], odd[packs];
    unroll<packs>([&](auto p) { even[p] = load(sums + p * width), odd[p] = broadcast(0); });
    const auto add_all = [&](auto sources) {
      const auto add = [&](Index slot, Pack* chain) {
        unroll<packs>([&](auto p) {
          chain[p] =
              pmadd(load(&weights_[slot * height + p * width]), sources(slot, p * width), chain[p]);
        });
      };
      Index slot = first;
      for (; slot + 1 < last; slot += 2) add(slot, even), add(slot + 1, odd);
      if (slot < last) add(slot, even);
    };
    striped_
        ? add_all([&](Index slot, Index r) { return load(state + sources_[slot] + r); })
        : add_all([&](Index slot, Index r) { return gather(state, &sources_[slot * height + r]); });
    unroll<packs>([&](auto p) { store(sums + p * width, padd(even[p], odd[p])); });
  }

  // The same for `lanes` states at once, on the N rows from `row`. sums is N x lanes.
  template <Index N>
  EIGEN_ALWAYS_INLINE void add_rows(Index row, const double* states, simd::Pack* sums) const {
    using namespace simd;
    constexpr Index packs = lanes / width;
    const Index slice = row / height, rank = row % height;
    const auto add = [&](auto source) {
      for (Index slot = slots_[slice], last = slots_[slice + 1]; slot < last; ++slot)
        unroll<N>([&](auto r) {
          const Pack weight = broadcast(weights_[slot * height + rank + r]);
          const double* from = states + source(slot, rank + r) * lanes;
          unroll<packs>([&](auto p) {
            sums[r * packs + p] = pmadd(weight, load(from + p * width), sums[r * packs + p]);
          });
        });
    };
    striped_ ? add([&](Index slot, Index r) { return sources_[slot] + r; })
             : add([&](Index slot, Index r) { return Index{sources_[slot * height + r]}; });
  }

 private:
  Index units_;
  bool striped_ = true;
  std::vector<Index> slots_{0};  // where each slice starts
  std::vector<std::int32_t> sources_;
  Buffer weights_;
};

}  // namespace echocast
