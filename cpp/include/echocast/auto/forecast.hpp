// The forecast of one series and its quantiles.
#pragma once

#include "echocast/auto/following.hpp"
#include "echocast/auto/volatility.hpp"
#include "echocast/support/columns.hpp"

namespace echocast::automatic {

// What is asked of all the series of a panel.
struct Request {
  Vector probabilities;
  bool hybrid;
  Draws draws;
  Calibrations& calibrations;
};

// Quantiles of the error after the adjusted rows `recent`, which end before row `next`. The rolling
// `errors` are freed of the volatility of their own times, and take on that of the forecast.
inline Matrix error_quantiles(const Blend& blend, const RollingErrors& rolling, Matrix errors,
                              Series training, Values fitted, Values recent, Index next,
                              const Vector& probabilities, Index horizon) {
  // Where no origin fits in, the mean change from row to row stands in for the errors.
  if (!errors.rows()) {
    errors.setConstant(1, 1, differences(blend.scale.apply(training.y)).cwiseAbs().mean());
    return intervals::error_quantiles(view(errors), probabilities, horizon, 1);
  }
  const Vector before = recent_volatility(blend, fitted, fitted);
  for (Index k = 0; k < errors.rows(); ++k)
    errors.row(k) /= before[rolling.origins[k] - training.start - 1];
  const PhaseVolatility phases(blend, rolling, errors);
  // The phases were fitted to these errors, so taking them out in full would flatter them.
  for (Index k = 0; k < errors.rows(); ++k)
    errors.row(k).array() /=
        phases.factors(rolling.origins[k], errors.cols()).transpose().array().sqrt();
  const double now = recent_volatility(blend, recent, fitted)[recent.size() - 1];
  return intervals::error_quantiles(view(errors), probabilities, horizon, rolling.span) *
         (now * phases.factors(next, horizon)).asDiagonal();
}

// The forecast that follows `history`, then a row for each probability. `trained` is the blend with
// this `number` in its panel.
inline Matrix forecast_with_quantiles(const Blend& trained, Index number, Series all_training,
                                      Series all_history, ConstView future, const Request& request,
                                      Team& team) {
  const auto& [probabilities, hybrid, draws, calibrations] = request;
  const Series training = all_training.tail(trained.window);
  const Series history = all_history.tail(trained.window);
  const bool moved = !history.repeats(training), calibrated = hybrid || probabilities.size();
  const Vector fitted = moved || calibrated ? trained.decompose(training).adjusted : Vector();
  std::optional<Blend> other;
  const Blend& blend =
      moved ? other.emplace(following(trained, training, fitted, history, draws, team)) : trained;

  const Index horizon = future.rows();
  Matrix exog(history.size() + horizon, future.cols()), out(1 + probabilities.size(), horizon);
  exog.topRows(history.size()) = history.exog, exog.bottomRows(horizon) = future;
  const Decomposition parts = blend.decompose({history.y, view(exog), history.start}, horizon);
  out.row(0) = blend.forecast(parts, draws);
  if (!calibrated) return out;

  const Scale& scale = blend.scale;
  const auto restore = [&](Values x) -> Vector {
    return scale.undo(x).cwiseMax(std::min(scale.floor, 0.0));
  };
  const auto rolling = calibrations.get(number, horizon, hybrid, [&] {
    return RollingErrors(trained, all_training, horizon, hybrid, draws, team);
  });
  columns::require_intact(rolling->was_run_on(training));
  const Index steps = std::min(horizon, rolling->max_steps);
  Matrix errors = rolling->errors.leftCols(steps).cast<double>();
  Vector path = scale.apply(out.row(0).transpose());
  if (hybrid) {
    const Matrix departures = rolling->departures.leftCols(steps).cast<double>();
    const Vector weights = direct_weights(errors, departures, rolling->span);
    errors -= departures * weights.asDiagonal();
    const Direct direct(blend, parts.adjusted, steps);
    path.head(steps) += weights.cwiseProduct(direct.departures(parts, path.head(steps)));
    out.row(0) = restore(path);
  }
  if (!probabilities.size()) return out;

  const Matrix offsets =
      error_quantiles(blend, *rolling, std::move(errors), training, fitted, parts.adjusted,
                      history.start + history.size(), probabilities, horizon);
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
