// Exponential smoothing: the theta line and the damped trend.
#pragma once

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {
namespace detail {

inline constexpr Index alphas = 16;
using Trial = Eigen::Array<double, alphas, 1>;

inline Trial alpha_grid() {
  return Trial{0.01, 0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35,
               0.42, 0.5,  0.58, 0.66, 0.75, 0.84, 0.92, 0.9999};
}

struct Smoothed {
  Trial level, trend;  // after the last row
  Trial error;         // mean squared, one step ahead
};

// Runs many smoothers side by side over the last 1,000 rows. Their errors are linear in the first
// level and trend, so least squares gives those exactly. A finite `drift` fixes the first trend.
inline Smoothed smooth(Values series, const Trial& alpha, const Trial& beta, double phi,
                       double drift) {
  const auto y = series.tail(std::min<Index>(series.size(), 1000));
  const Trial zero = Trial::Zero(), one = Trial::Ones();
  struct State {
    Trial level, trend;
  } data{y[0] * one, zero}, by_level{one, zero}, by_trend{zero, one};
  const auto miss = [&](State& state, double value) __attribute__((always_inline)) -> Trial {
    const Trial error = value - (state.level += state.trend *= phi);
    // The tiny term keeps a fading state clear of denormal numbers, which are slow.
    state.level += alpha * error, state.trend += beta * error + 1e-100;
    return error;
  };
  Trial ee = zero, el = zero, et = zero, ll = zero, lt = zero, tt = zero;
  for (Index t = 0; t < y.size(); ++t) {
    const Trial e = miss(data, y[t]), l = miss(by_level, 0), b = miss(by_trend, 0);
    ee += e * e, el += e * l, et += e * b, ll += l * l, lt += l * b, tt += b * b;
  }
  const Trial trend =
      std::isnan(drift) ? Trial((el * lt - et * ll) / (ll * tt - lt * lt)) : Trial(drift * one);
  const Trial level = -(el + trend * lt) / ll;
  const Trial squares = ee + level * el + trend * (2 * et + trend * tt + level * lt);
  return {data.level + level * by_level.level + trend * by_trend.level,
          data.trend + level * by_level.trend + trend * by_trend.trend,
          (squares / double(y.size())).max(1e-24)};
}

}  // namespace detail

// With e = y - (level + phi trend): level <- level + phi trend + alpha e, trend <- phi trend +
// beta e (Gardner and McKenzie, 1985). Fitted parameters are means over a grid, weighted by
// likelihood, which is steadier on short series than the best point.
struct Smoother {
  double alpha = 1, beta = 0, phi = 1, drift = NAN;

  void fields(auto& visit) { visit(alpha, beta, phi, drift); }

  // Simple smoothing about a line of slope `drift`.
  static Smoother level(Values y, double drift) {
    using namespace detail;
    const Trial weights = likelihoods(smooth(y, alpha_grid(), Trial::Zero(), 1, drift).error,
                                      std::min<Index>(y.size(), 1000));
    return {(weights * alpha_grid()).sum(), 0, 1, drift};
  }

  // The theta method drifts at half the slope of the least-squares line (Hyndman and Billah,
  // 2003). Here the share rises towards one as the mean change stands out from the noise.
  static Smoother theta(Values y) {
    const Vector changes = differences(y);
    const double signal = square(changes.mean()) * double(changes.size());
    const double clarity = signal / (signal + 20 * square(deviation(changes)) + 1e-300);
    return level(y, (1 + clarity) / 2 * slope(y));
  }

  static Smoother damped_trend(Values y) {
    using namespace detail;
    constexpr double ratios[] = {0, 0.03, 0.1, 0.3, 0.9}, phis[] = {0.8, 0.9, 0.95, 0.98};
    Eigen::Array<double, alphas, 20> errors, betas, dampings;
    for (Index k = 0; k < errors.cols(); ++k) {
      betas.col(k) = ratios[k / 4] * alpha_grid(), dampings.col(k) = phis[k % 4];
      errors.col(k) = smooth(y, alpha_grid(), betas.col(k), phis[k % 4], NAN).error;
    }
    const auto weights = likelihoods(errors, std::min<Index>(y.size(), 1000));
    return {(weights.rowwise().sum() * alpha_grid()).sum(), (weights * betas).sum(),
            (weights * dampings).sum()};
  }

  double error(Values y) const { return run(y).error[0]; }

  Vector forecast(Values y, Index horizon) const {
    const detail::Smoothed end = run(y);
    double level = end.level[0], trend = end.trend[0];
    Vector path(horizon);
    for (double& value : path) value = level += trend *= phi;
    return (path.array().abs() < 1e-60).select(0, path);  // all that is left of the tiny term
  }

 private:
  detail::Smoothed run(Values y) const {
    using detail::Trial;
    return detail::smooth(y, Trial::Constant(alpha), Trial::Constant(beta), phi, drift);
  }
};

}  // namespace echocast::automatic
