// Steps over missing values along the model's own predictions.
#pragma once

#include "echocast/engine/forecast.hpp"

namespace echocast {

// Feeds the rows from `state`, and replaces each NaN after the first row by its prediction. Row t
// of `regressors` is fed with row t of `rows`.
//
// The model is `settled` while it predicts the values that it sees within `tolerance`. Otherwise
// the fallbacks mend its predictions, as one wild value would make all the later ones wild.
inline void fill_missing(const Loop& loop, const Fallbacks& fallbacks, const Vector& tolerance,
                         bool settled, ConstView regressors, View rows, Team& team) {
  const Index channels = rows.cols();
  const Readout& readout = loop.readout;
  require(readout.size() == channels && tolerance.size() >= channels &&
              regressors.rows() >= rows.rows() - 1 &&
              channels + regressors.cols() == loop.inputs.rows,
          "the rows do not match the model");
  for (const Readout& other : fallbacks.readouts)
    require(other.size() == channels && other.weights.cols() == readout.weights.cols(),
            "the fallbacks do not match the model");
  const TileBuffer others(channels * std::ssize(fallbacks.readouts), 1);

  for (Index t = 1; t < rows.rows(); ++t) {
    for (Index i = 0; i < loop.inputs.rows; ++i)
      loop.inputs.data[i] =
          loop.scaling.scale(i, i < channels ? rows(t - 1, i) : regressors(t - 1, i - channels));
    loop.step();

    Index missing = 0, expected = 0;
    for (Index i = 0; i < channels; ++i) {
      const double gap = std::abs(readout.scaling.scale(i, rows(t, i)) - loop.outputs.data[i]);
      missing += std::isnan(rows(t, i)), expected += gap <= tolerance(i);
    }
    if (missing < channels) settled = missing + expected == channels;
    const bool mends = missing > 0 && !settled && others.rows > 0;
    for (Index k = 0; mends && k < std::ssize(fallbacks.readouts); ++k)
      fallbacks.readouts[k].apply(loop.inputs, loop.tile, others.slice(k * channels, channels));
    for (Index i = 0; i < channels; ++i) {
      if (!std::isnan(rows(t, i))) continue;
      const double own = loop.outputs.data[i];
      const auto other = [&](Index k) { return others.data[k * channels + i]; };
      rows(t, i) = readout.restore(i, mends ? fallbacks.mend(i, own, other) : own);
    }
    if (t % 128 == 0) team.checkpoint();
  }
}

}  // namespace echocast
