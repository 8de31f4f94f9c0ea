// How much wider or narrower than usual errors are: after volatile rows, and by phase of a season.
#pragma once

#include "echocast/auto/rolling.hpp"
#include "echocast/intervals.hpp"

namespace echocast::automatic {

// Volatility is the mean size of the latest changes, which fade over this many rows or over the
// shortest season. A share of the usual size is added, so that calm rows cannot close an interval.
inline constexpr double volatility_rows = 12, usual_volatility_share = 1;
// Factors wander by chance, so the logarithm of one is halved where it is this large.
inline constexpr double chance_volatility = 0.4;
// Phases are fitted to the errors that they then scale, so only a share of their pattern is used.
// A calm phase cannot close an interval either.
inline constexpr double phase_trust = 0.8;
inline constexpr double min_phase_factor = 0.2;
// Fewer cycles of errors cannot tell a volatile phase from a bad day.
inline constexpr double min_volatility_cycles = 4;

// Entry t is the factor for a forecast that follows row t of x. Both series are adjusted.
inline Vector recent_volatility(const Blend& blend, Values x, Values training) {
  const double usual = differences(training).cwiseAbs().mean() + negligible;
  const double period = blend.seasons.empty() ? 0 : double(blend.seasons[0].period());
  const double rate = 1 / std::max(volatility_rows, period);
  Vector ratios = Vector::Ones(x.size());
  for (Index t = 1; t < x.size(); ++t)
    ratios[t] = ratios[t - 1] + rate * (std::abs(x[t] - x[t - 1]) / usual - ratios[t - 1]);
  const Eigen::ArrayXd logs =
      ((ratios.array() + usual_volatility_share) / (1 + usual_volatility_share)).log();
  return (logs.cube() / (logs.square() + square(chance_volatility))).exp();
}

// The seasons in the size of the errors.
class PhaseVolatility {
 public:
  PhaseVolatility(const Blend& blend, const RollingErrors& rolling, const Matrix& errors)
      : first_(rolling.origins[0]) {
    const Vector typical = intervals::typical_errors(view(errors), errors.cols());
    // For each row of the span: by how much its errors exceed the typical ones.
    Vector excess = Vector::Zero(rolling.span), counts = excess;
    for (Index k = 0; k < errors.rows(); ++k)
      for (Index step = 0; step < errors.cols(); ++step)
        if (std::isfinite(errors(k, step)) && typical[step] > 0) {
          const Index row = rolling.origins[k] - first_ + step;
          excess[row] += std::abs(errors(k, step)) / typical[step] - 1, ++counts[row];
        }
    const double seen = std::max(counts.cwiseMin(1).mean(), rounding);
    excess.array() /= seen * counts.array().max(1);
    for (const Season& season : blend.seasons)
      if (min_volatility_cycles * double(season.period()) <= double(rolling.span))
        seasons_.emplace_back(Season::fit(excess, season.period())).add_to(excess, 0, -1);
  }

  // The factors for `count` rows from row `start`, counted from the first training row.
  Vector factors(Index start, Index count) const {
    Vector result = Vector::Ones(count);
    for (const Season& season : seasons_)
      season.add_to(result, season.phase_of(start) - first_, phase_trust);
    return result.cwiseMax(min_phase_factor);
  }

 private:
  Index first_;
  std::vector<Season> seasons_;
};

}  // namespace echocast::automatic
