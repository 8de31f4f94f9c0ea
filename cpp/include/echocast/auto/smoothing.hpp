// Exponential smoothing: the theta line and the damped trend.
#pragma once

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// Theta follows three quarters of the slope when the squared t statistic of the mean change is
// this.
inline constexpr double clear_trend = 20;
// A trend has half ended where the mean of the latest changes is this many standard errors short of
// it. They are the last half of the rows, the last quarter and so on, down to `min_ended_rows`.
inline constexpr double ended_trend = 3;
inline constexpr Index min_ended_rows = 8;
// A smoother reads only the latest rows, which bounds its cost. The slowest has forgotten the rest.
inline constexpr Index smoothed_rows = 1000;

// The share of a trend of slope `line` that the latest changes still bear out, in its own direction
// or either way.
inline double share_going_on(double line, Values changes, bool either_way = false) {
  double share = 1;
  for (Index rows = changes.size() / 2; line && rows >= min_ended_rows; rows /= 2) {
    const auto latest = changes.tail(rows);
    const double pace = latest.mean() / line;
    const double lost = std::clamp(1 - (either_way ? std::abs(pace) : pace), 0.0, 1.0);
    const double doubt = square(ended_trend * deviation(latest) / line) / double(rows);
    share = std::min(share, 1 - lost / (1 + square(doubt / (square(lost) + rounding))));
  }
  return share;
}

// With e = y - (level + phi trend): level <- level + phi trend + alpha e, trend <- phi trend +
// beta e (Gardner and McKenzie, 1985). Fitted parameters are means over a grid, weighted by
// likelihood, which is steadier on short series than the best point.
struct Smoother {
  bool relative = false;  // whether errors are judged against the level of a positive series
  double alpha = 1, beta = 0, phi = 1;
  double drift = NAN;  // the first trend; NaN leaves it to least squares

  void fields(auto& visit) {
    visit("relative", relative), visit("alpha", alpha), visit("beta", beta), visit("phi", phi);
    visit("drift", drift);
  }

  // Simple smoothing about a line of slope `line`.
  void fit_level(Values y, double line) {
    beta = 0, phi = 1, drift = line;
    const Trial errors = run<Trial>(y, alpha_grid(), Trial::Zero(), 1).error;
    alpha = (likelihoods(errors, std::min(y.size(), smoothed_rows)) * alpha_grid()).sum();
  }

  // The theta method drifts at half the slope of the least-squares line (Hyndman and Billah,
  // 2003). Here the share rises towards one as the mean change stands out from the noise.
  void fit_theta(Values y) {
    const Vector changes = differences(y);
    const double signal = square(changes.mean()) * double(changes.size());
    const double clarity = signal / (signal + clear_trend * square(deviation(changes)) + smallest);
    const double line = (1 + clarity) / 2 * slope(y);
    fit_level(y, line * share_going_on(line, changes));
  }

  void fit_damped_trend(Values y) {
    constexpr double ratios[] = {0, 0.03, 0.1, 0.3, 0.9}, phis[] = {0.8, 0.9, 0.95, 0.98};
    Eigen::Array<double, alphas, 20> errors, betas, dampings;
    drift = NAN;
    for (Index k = 0; k < errors.cols(); ++k) {
      betas.col(k) = ratios[k / 4] * alpha_grid(), dampings.col(k) = phis[k % 4];
      errors.col(k) = run<Trial>(y, alpha_grid(), betas.col(k), phis[k % 4]).error;
    }
    const auto weights = likelihoods(errors, std::min(y.size(), smoothed_rows));
    alpha = (weights.rowwise().sum() * alpha_grid()).sum();
    beta = (weights * betas).sum(), phi = (weights * dampings).sum();
  }

  double error(Values y) const { return run(y).error[0]; }

  Vector forecast(Values y, Index horizon) const {
    const auto end = run(y);
    double level = end.level[0], trend = end.trend[0];
    Vector path(horizon);
    for (double& value : path) value = level += trend *= phi;
    return (path.array().abs() < faded).select(0, path);
  }

 private:
  static constexpr Index alphas = 16;
  static constexpr double tiny = 1e-100;  // keeps fading states clear of slow denormal numbers
  static constexpr double faded = 1e40 * tiny;  // what `tiny` may add up to, which stands for zero
  static constexpr double min_determinant = 1e-14;  // as a share of its terms; less is rounding
  using Trial = Eigen::Array<double, alphas, 1>;
  using Single = Eigen::Array<double, 1, 1>;

  template <class Each>
  struct Smoothed {
    Each level, trend;  // after the last row
    Each error;         // mean squared, one step ahead
  };

  static Trial alpha_grid() {
    return Trial{0.01, 0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35,
                 0.42, 0.5,  0.58, 0.66, 0.75, 0.84, 0.92, 0.9999};
  }

  Smoothed<Single> run(Values y) const { return run(y, Single(alpha), Single(beta), phi); }

  // Runs many smoothers side by side. Their errors are linear in the first level and trend, so
  // least squares gives those exactly.
  template <class Each>
  Smoothed<Each> run(Values series, const Each& level_rates, const Each& trend_rates,
                     double damping) const {
    const auto y = series.tail(std::min(series.size(), smoothed_rows));
    const Each zero = Each::Zero(), one = Each::Ones();
    struct State {
      Each level, trend;
    } data{y[0] * one, zero}, by_level{one, zero}, by_trend{zero, one};
    const auto miss = [&](State& state, double value) __attribute__((always_inline)) -> Each {
      const Each error = value - (state.level += state.trend *= damping);
      state.level += level_rates * error, state.trend += trend_rates * error + tiny;
      return error;
    };
    Each ee = zero, el = zero, et = zero, ll = zero, lt = zero, tt = zero;
    double total = 0;
    for (Index t = 0; t < y.size(); ++t) {
      const double weight = relative ? 1 / (y[t] + y[std::max<Index>(t - 1, 0)]) : 1;
      const Each e = weight * miss(data, y[t]);
      const Each l = weight * miss(by_level, 0), b = weight * miss(by_trend, 0);
      ee += e * e, el += e * l, et += e * b, ll += l * l, lt += l * b, tt += b * b;
      total += weight * weight;
    }
    const Each determinant = (ll * tt - lt * lt).max(min_determinant * ll * tt + smallest);
    const Each trend =
        std::isnan(drift) ? Each((el * lt - et * ll) / determinant) : Each(drift * one);
    const Each level = -(el + trend * lt) / ll;
    const Each squares = ee + level * el + trend * (2 * et + trend * tt + level * lt);
    return {data.level + level * by_level.level + trend * by_trend.level,
            data.trend + level * by_level.trend + trend * by_trend.trend,
            (squares / total).max(variance_floor)};
  }
};

}  // namespace echocast::automatic
