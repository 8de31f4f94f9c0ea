// The forecast of one series and its quantiles.
#pragma once

#include "echocast/auto/rolling.hpp"

namespace echocast::automatic {

// Where `history` starts in the seasons: known if it opens or ends as the training rows do.
inline Index locate(const Blend& blend, Series training, Series history) {
  const Index shared = std::min(training.size(), history.size());
  if (training.y.head(shared) == history.y.head(shared)) return 0;
  if (history.size() == shared && training.y.tail(shared) == history.y)
    return training.size() - shared;
  return blend.align(history);
}

// The forecast that follows `history`, then a row for each of `probabilities`.
inline Matrix forecast_with_quantiles(const Blend& blend, Series training, Series history,
                                      ConstView future, const Vector& probabilities, bool hybrid,
                                      const Draws& draws, Team& team) {
  require(history.size() >= blend.rows_needed(), "history has too few rows");
  history.start = locate(blend, training, history);

  const Index horizon = future.rows();
  const Series past = history.tail(blend.window);
  Matrix exog(past.size() + horizon, future.cols()), out(1 + probabilities.size(), horizon);
  exog.topRows(past.size()) = past.exog, exog.bottomRows(horizon) = future;
  out.row(0) = blend.forecast({past.y, view(exog), past.start}, horizon, draws);
  if (!hybrid && !probabilities.size()) return out;

  const Scale& scale = blend.scale;
  const auto restore = [&](Values x) -> Vector {
    return scale.undo(x).cwiseMax(std::min(scale.floor, 0.0));
  };
  const RollingErrors errors(blend, training, horizon, draws, team);
  Vector path = scale.apply(out.row(0).transpose());
  if (hybrid) out.row(0) = restore(path += errors.corrections(scale.apply(past.tail(12).y), path));
  const Matrix offsets = errors.quantiles(probabilities, horizon);
  for (Index i = 0; i < probabilities.size(); ++i) {
    const Vector line = restore(path + offsets.row(i).transpose());
    // Rounding on the way to the model's scale and back must not carry it across the forecast.
    for (Index h = 0; h < horizon; ++h)
      out(i + 1, h) = probabilities[i] < 0.5   ? std::min(line[h], out(0, h))
                      : probabilities[i] > 0.5 ? std::max(line[h], out(0, h))
                                               : out(0, h);
  }
  return out;
}

}  // namespace echocast::automatic
