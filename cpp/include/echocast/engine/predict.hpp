// The open loops that write rows: features, predictions, or nothing but the last states.
#pragma once

#include <utility>

#include "echocast/engine/sweep.hpp"
#include "echocast/readout/fallback.hpp"

namespace echocast {
namespace detail {

// A tile of 24 kB stays in the first-level cache. Narrow ones spend their time on calls, though,
// and very wide ones gain nothing more.
inline constexpr Index cached_values = 3000, min_tile_columns = 48, max_tile_columns = 256;

// `idle_rows` are spare rows that few tiles use. They change neither the tiles nor the segments.
template <class T, class Consume>
void sweep_each(const Features& features, Input& input, Index spare_rows, Consume&& consume,
                Team& team, Index idle_rows = 0) {
  constexpr Index packed = lanes_of<T> / lanes;  // values in the room of a double
  const Index rows = features.size + spare_rows;
  const Index columns = std::clamp(packed * cached_values / rows / 16 * 16,
                                   packed * min_tile_columns, max_tile_columns);
  sweep<T>(
      features, input, {columns, spare_rows + idle_rows, rows * (spare_rows + 4)},
      [&](bool) { return consume; }, [](auto&) {}, team);
}

// Writes each tile column whose place is not null as a contiguous row.
template <class T>
void transpose_out(const TileOf<T>& tile, T* const* places) {
  using namespace simd;
  const Index whole = tile.rows / width_of<T> * width_of<T>;
  for (Index c = 0; c < tile.columns; c += width_of<T>) {
    for (Index i = 0; i < whole; i += width_of<T>) {
      SquareOf<T> block;
      unroll<width_of<T>>([&](auto k) { block.packet[k] = load(tile.row(i + k) + c); });
      ptranspose(block);
      unroll<width_of<T>>([&](auto k) {
        if (places[c + k]) store(places[c + k] + i, block.packet[k]);
      });
    }
    for (Index k = c; k < c + width_of<T>; ++k)
      if (places[k])
        for (Index i = whole; i < tile.rows; ++i) places[k][i] = tile.row(i)[k];
  }
}

}  // namespace detail

// Moves the states past the rows.
template <class T = double>
void advance(const Features& features, Input& input, Team& team) {
  detail::sweep_each<T>(features, input, 0, [](const FeatureTileOf<T>&) {}, team);
}

// out[s] receives the features of sequence s, row after row.
template <class T = double>
void transform(const Features& features, Input& input,
               std::span<std::type_identity_t<T>* const> out, Team& team) {
  const auto write = [&](const FeatureTileOf<T>& filled) {
    T* places[detail::max_tile_columns] = {};
    filled.for_each_lane([&](Index sequence, Index first, Index count, Index column) {
      for (Index i = 0; i < count; ++i)
        places[column + i * filled.width] = out[sequence] + (first + i) * features.size;
    });
    detail::transpose_out(filled.tile, places);
  };
  detail::sweep_each<T>(features, input, 0, write, team);
}

inline void check_fits(const Readout& readout, const Features& features) {
  require(readout.weights.cols() == features.size && readout.increments <= features.inputs,
          "the readout does not match the features");
}

// out[s] receives the outputs of sequence s, row after row.
template <class T = double>
void predict(const Features& features, const Readout& readout, Input& input,
             std::span<double* const> out, Team& team, const Fallbacks& fallbacks = {}) {
  check_fits(readout, features);
  const Index size = readout.size(), others = std::ssize(fallbacks.readouts);
  for (const Readout& other : fallbacks.readouts) {
    check_fits(other, features);
    require(other.size() == size, "the fallbacks do not match the readout");
  }
  const Index mended_rows = others ? fallbacks.rows : 0;
  const auto write = [&](const FeatureTileOf<T>& filled) {
    const auto outputs = [&](Index k) { return filled.tile.slice(features.size + k * size, size); };
    const TileOf<T> own = outputs(others);
    readout.apply(filled.inputs, filled.tile, own);
    bool has_others = false;
    filled.for_each_lane([&](Index sequence, Index first, Index count, Index column) {
      const Index early = std::clamp<Index>(mended_rows - first, 0, count);
      if (early && !std::exchange(has_others, true))
        for (Index k = 0; k < others; ++k)
          fallbacks.readouts[k].apply(filled.inputs, filled.tile, outputs(k));
      for (Index j = 0; j < size; ++j)
        for (Index i = 0; i < count; ++i) {
          const Index c = column + i * filled.width;
          const auto value = [&](Index k) { return outputs(k).row(j)[c]; };
          const double scaled = i < early ? fallbacks.mend(j, own.row(j)[c], value) : own.row(j)[c];
          out[sequence][(first + i) * size + j] = readout.restore(j, scaled);
        }
    });
  };
  detail::sweep_each<T>(features, input, size, write, team, others * size);
}

}  // namespace echocast
