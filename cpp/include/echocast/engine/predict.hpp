// The open loops that write rows: features, predictions, or nothing but the last states.
#pragma once

#include "echocast/engine/sweep.hpp"
#include "echocast/readout/readout.hpp"

namespace echocast {
namespace detail {

template <class Consume>
void sweep_each(const Features& features, Input& input, Index spare_rows, Consume&& consume,
                Team& team) {
  const Index rows = features.size + spare_rows;
  const Index columns = std::clamp<Index>(3000 / rows / 16 * 16, 48, 256);
  sweep(
      features, input, {columns, spare_rows, rows * (spare_rows + 4)},
      [&](bool) { return consume; }, [](auto&) {}, team);
}

// Writes each tile column whose place is not null as a contiguous row.
inline void transpose_out(const Tile& tile, double* const* places) {
  using namespace simd;
  const Index whole = tile.rows / width * width;
  for (Index c = 0; c < tile.columns; c += width) {
    for (Index i = 0; i < whole; i += width) {
      Square block;
      unroll<width>([&](auto k) { block.packet[k] = load(tile.row(i + k) + c); });
      ptranspose(block);
      unroll<width>([&](auto k) {
        if (places[c + k]) store(places[c + k] + i, block.packet[k]);
      });
    }
    for (Index k = c; k < c + width; ++k)
      if (places[k])
        for (Index i = whole; i < tile.rows; ++i) places[k][i] = tile.row(i)[k];
  }
}

}  // namespace detail

// Moves the states past the rows.
inline void advance(const Features& features, Input& input, Team& team) {
  detail::sweep_each(features, input, 0, [](const Slab&) {}, team);
}

// out[s] receives the features of sequence s, row after row.
inline void transform(const Features& features, Input& input, std::span<double* const> out,
                      Team& team) {
  const auto write = [&](const Slab& slab) {
    double* places[256] = {};
    slab.for_each_lane([&](Index sequence, Index first, Index count, Index column) {
      for (Index i = 0; i < count; ++i)
        places[column + i * slab.width] = out[sequence] + (first + i) * features.size;
    });
    detail::transpose_out(slab.tile, places);
  };
  detail::sweep_each(features, input, 0, write, team);
}

inline void check_fits(const Readout& readout, const Features& features) {
  require(readout.weights.cols() == features.size && readout.increments <= features.inputs,
          "the readout does not match the features");
}

// out[s] receives the outputs of sequence s, row after row.
inline void predict(const Features& features, const Readout& readout, Input& input,
                    std::span<double* const> out, Team& team) {
  check_fits(readout, features);
  const Index size = readout.size();
  const auto write = [&](const Slab& slab) {
    const Tile outputs = slab.tile.slice(features.size, size);
    readout.apply(slab.inputs, slab.tile, outputs);
    slab.for_each_lane([&](Index sequence, Index first, Index count, Index column) {
      for (Index j = 0; j < size; ++j)
        for (Index i = 0; i < count; ++i)
          out[sequence][(first + i) * size + j] =
              readout.restore(j, outputs.row(j)[column + i * slab.width]);
    });
  };
  detail::sweep_each(features, input, size, write, team);
}

}  // namespace echocast
