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

// Errors on a log scale are pooled as those of square roots, on which skewed demand is about
// symmetric. An error counts as at most this, which only a forecast near zero exceeds.
inline constexpr double max_log_error = 3;

inline Matrix as_root_errors(const Matrix& errors) {
  return errors.unaryExpr([](double e) { return 2 * std::expm1(std::min(e, max_log_error) / 2); });
}

inline Vector as_log_errors(Values errors) {
  return 2 * (1 + errors.array() / 2).max(smallest).log();
}

// Few rows can make errors seem to grow without end. So a bound all but stops once it lies a whole
// range outside the rows `y` and the forecast. The range grows as a random walk's would.
inline Vector reined_in(Vector bounds, Values forecast, Values y) {
  const double least = y.minCoeff(), most = y.maxCoeff();
  for (Index h = 0; h < bounds.size(); ++h) {
    const double low = std::min(least, forecast[h]), high = std::max(most, forecast[h]);
    const double range = (high - low) * std::sqrt(std::max(1.0, double(h + 1) / double(y.size())));
    const double edge = std::clamp(bounds[h], low, high), ranges = (bounds[h] - edge) / range;
    if (range > 0 && std::abs(ranges) > 1)
      bounds[h] =
          edge + std::copysign(range, ranges) * (1 + std::log1p(std::log(std::abs(ranges))));
  }
  return bounds;
}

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
  if (blend.scale.log) errors = as_root_errors(errors);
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
  const Series raw_training = all_training.tail(trained.window);
  const Series raw_history = all_history.tail(trained.window);
  const bool moved = !raw_history.repeats(raw_training),
             calibrated = hybrid || probabilities.size();
  const Cleaned past = trained.clean(raw_training),
                present = moved ? trained.clean(raw_history) : past;
  const Series training = raw_training.with(past.y), history = raw_history.with(present.y);
  const Vector fitted = moved || calibrated ? trained.decompose(training).adjusted : Vector();
  std::optional<Blend> other;
  const Blend& blend =
      moved
          ? other.emplace(following(trained, training, fitted, history, raw_history.y, draws, team))
          : trained;

  const Index horizon = future.rows();
  Matrix exog(history.size() + horizon, future.cols()), out(1 + probabilities.size(), horizon);
  exog.topRows(history.size()) = history.exog, exog.bottomRows(horizon) = future;
  const Decomposition parts = blend.decompose({history.y, view(exog), history.start}, horizon);
  out.row(0) = blend.forecast(parts, draws);
  if (!calibrated) return out;
  // No bound may lie across the forecast, be it by rounding or as rare demand is mostly zero.
  const auto set_quantile = [&](Index i, Values line) {
    for (Index h = 0; h < horizon; ++h)
      out(i + 1, h) = probabilities[i] < 0.5   ? std::min(line[h], out(0, h))
                      : probabilities[i] > 0.5 ? std::max(line[h], out(0, h))
                                               : out(0, h);
  };
  if (blend.is_intermittent() && !blend.has_strong_season() && history.y.minCoeff() >= 0) {
    const Matrix lines = demand_quantiles(history.y, out.row(0).transpose(), probabilities);
    for (Index i = 0; i < lines.rows(); ++i) set_quantile(i, lines.row(i).transpose());
    return out;
  }

  const Scale& scale = blend.scale;
  const auto restore = [&](Values x) -> Vector {
    return scale.undo(x).cwiseMax(std::min(scale.floor, 0.0));
  };
  const auto rolling = calibrations.get(number, horizon, hybrid, [&] {
    return RollingErrors(trained, training, past, horizon, hybrid, draws, team);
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
    const Vector offset = offsets.row(i).transpose();
    const Vector bounds = reined_in(restore(path + (scale.log ? as_log_errors(offset) : offset)),
                                    out.row(0).transpose(), raw_history.y);
    const Vector reach = Vector::Constant(horizon, present.shocks.reach(probabilities[i]));
    set_quantile(i, present.moved(bounds, reach).cwiseMax(std::min(scale.floor, 0.0)));
  }
  return out;
}

}  // namespace echocast::automatic
