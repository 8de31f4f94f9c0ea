// The fit loop: features and targets go into moments, tile by tile.
#pragma once

#include "echocast/engine/sweep.hpp"
#include "echocast/readout/moments.hpp"

namespace echocast {

// A row forgotten this far counts as zero. Its products would soon be subnormal, which is slow.
template <class T>
inline constexpr double negligible_root_weight = is_single<T> ? 1e-10 : 1e-100;

struct Targets {
  std::vector<Table> sequences;  // row for row beside the inputs
  Scaling scaling;
  Index increments = 0;   // this many leading targets are taken as changes from the input
  Index washout = 0;      // rows left out at the start of each sequence
  double forgetting = 1;  // a row weighs this much less than the next
  // Whether tiles of floats are also multiplied in single precision. If not, they are widened
  // first.
  bool single_products = false;
};

// Moves the columns that have a weight to the front, if many have none. Those are lanes that are
// warming up or have ended, whose products would cost as much as any.
template <class T>
TileOf<T> without_idle_lanes(const TileOf<T>& tile, Eigen::VectorX<T>& root_weights) {
  // With fewer variables, moving a sample takes about as long as its products.
  constexpr Index min_rows = 64;
  if (tile.rows < min_rows || 4 * root_weights.count() > 3 * tile.columns) return tile;
  std::vector<Index> kept;
  for (Index c = 0; c < tile.columns; ++c)
    if (root_weights(c) > 0) kept.push_back(c);
  const auto compact = [&](T* row) {
    for (Index i = 0; const Index c : kept) row[i++] = row[c];
  };
  for (Index i = 0; i < tile.rows; ++i) compact(tile.row(i));
  compact(root_weights.data());
  root_weights.tail(root_weights.size() - kept.size()).setZero();
  return tile.window(0, kept.size());
}

// Adds the rows' [features, targets] to `total`.
template <class T = double>
void accumulate(const Features& features, Input& input, const Targets& targets, Moments& total,
                Team& team) {
  const bool factored = total.factored;
  const Index outputs = targets.scaling.size(), size = features.size + outputs;
  require(total.size() == size && targets.sequences.size() == input.sequences.size() &&
              targets.increments >= 0 && targets.increments <= std::min(outputs, features.inputs),
          "the targets do not match the inputs");
  for (Index i = 0; const Table& table : targets.sequences)
    require(!input.sequences[i].empty() && has_shape(table, input.length(i++), outputs),
            "the targets do not match the inputs");

  struct Sink {
    const Input& input;
    const Targets& targets;
    Team& team;
    Moments moments;
    Eigen::VectorX<T> root_weights;
    TileBuffer widened;  // the samples, then their root weights

    void operator()(const FeatureTileOf<T>& filled) {
      const Index outputs = targets.scaling.size();
      const TileOf<T> wanted = filled.tile.slice(filled.tile.rows - outputs, outputs);
      constexpr double negligible = negligible_root_weight<T>;
      root_weights.setZero();
      filled.for_each_lane([&](Index sequence, Index first, Index count, Index column) {
        targets.scaling.load(targets.sequences[sequence], first, count, wanted.window(column, 0),
                             filled.width);
        const double decay = std::sqrt(targets.forgetting);
        double root = std::pow(decay, input.length(sequence) - first - count);
        for (Index i = count - 1; i >= std::max<Index>(targets.washout - first, 0);
             --i, root *= decay)
          root_weights(column + i * filled.width) = root > negligible ? root : 0;
      });
      wanted.matrix().topRows(targets.increments) -=
          filled.inputs.matrix().topRows(targets.increments);
      const TileOf<T> counted = without_idle_lanes(filled.tile, root_weights);
      if constexpr (is_single<T>)
        if (widened.rows > 0) {
          const Tile samples = widened.slice(0, counted.rows).window(0, counted.columns);
          samples.matrix() = counted.matrix().template cast<double>();
          widened.matrix().row(samples.rows) = root_weights.template cast<double>();
          return moments.add(samples, widened.row(samples.rows), team);
        }
      moments.add(counted, root_weights.data(), team);
    }
  };

  // Samples to a tile: as many as stay in the second-level cache while they are added.
  const bool narrow = is_single<T> && targets.single_products && !factored;
  const Index columns = factored ? (size < 320 ? 256 : 192) : narrow ? 768 : 384;
  // A task that is alone cannot fail at a seam, so it adds to the total directly.
  const auto open = [&](bool alone) {
    return Sink{input,
                targets,
                team,
                alone ? std::move(total) : Moments(size, factored),
                Eigen::VectorX<T>(columns),
                TileBuffer(is_single<T> && !narrow ? size + 1 : 0, columns)};
  };
  const auto close = [&](Sink& sink) {
    total.size() == 0 || total.weight == 0 ? void(total = std::move(sink.moments))
                                           : total.merge(sink.moments);
  };
  const SinkNeeds needs{columns, outputs, size * size / (factored ? 1 : 2),
                        factored ? 2 * size : 256};
  sweep<T>(features, input, needs, open, close, team);
  total.scatter.triangularView<Eigen::StrictlyLower>().setZero();
}

}  // namespace echocast
