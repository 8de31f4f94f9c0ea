// The forecast of one series and its quantiles.
#pragma once

#include "echocast/auto/hybrid.hpp"
#include "echocast/intervals.hpp"

namespace echocast::automatic {

// The forecast that follows `history`, then a row for each of `probabilities`.
inline Matrix forecast_with_quantiles(const Blend& blend, Series training, Series history,
                                      ConstView future, const Vector& probabilities, bool hybrid,
                                      const Draws& draws, Team& team) {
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
  const RollingErrors rolling(blend, training, horizon, draws, team);
  Vector path = scale.apply(out.row(0).transpose());
  if (hybrid)
    out.row(0) = restore(path += direct_corrections(rolling, scale, training, past, path));
  // Where no origin fits in, the mean change from row to row stands in for the errors.
  Matrix errors = rolling.errors;
  if (!errors.rows())
    errors.setConstant(1, 1, differences(scale.apply(training.y)).cwiseAbs().mean());
  const Matrix offsets = intervals::error_quantiles(view(errors), probabilities, horizon,
                                                    std::max<Index>(rolling.span, 1));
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
