// Turns the errors of forecasts from rolling origins into quantiles of the next forecast's error.
#pragma once

#include <utility>
#include <vector>

#include "echocast/support/quantile.hpp"

namespace echocast::intervals {

// Fewer errors than this show no distribution, and their sizes are taken as exponential.
inline constexpr Index min_errors = 8;
// A quantile is read from the errors only while this many lie beyond it. Further out, the tail is
// exponential, with a scale in mean absolute errors between a Gaussian's and a Laplace law's.
inline constexpr double min_tail_errors = 12, tail_scale = 0.8;
// Forecasts that overlap repeat each other's errors, so a row counts for this many at most.
inline constexpr double max_errors_per_row = 3;

// The mean absolute error at each step, pooled with its neighbours until it never falls. Past the
// last step that was measured, it goes on as a power of the step.
inline Vector typical_errors(ConstView errors, Index horizon) {
  struct Pool {
    double sum = 0, count = 0;
    Index first_step = 0;
  };
  std::vector<Pool> pools;
  Index measured = 0;
  for (Index step = 0; step < errors.cols(); ++step) {
    Pool pool{.first_step = measured};
    for (Index origin = 0; origin < errors.rows(); ++origin)
      if (std::isfinite(errors(origin, step)))
        pool.sum += std::abs(errors(origin, step)), ++pool.count;
    if (!pool.count) continue;
    for (; !pools.empty() && pools.back().sum / pools.back().count > pool.sum / pool.count;
         pools.pop_back())
      pool = {pool.sum + pools.back().sum, pool.count + pools.back().count,
              pools.back().first_step};
    pools.push_back(pool);
    measured = step + 1;
  }
  require(measured > 0, "intervals need at least one finite error");

  Vector typical(horizon);
  for (Index end = measured; end > 0; end = pools.back().first_step, pools.pop_back())
    std::fill(typical.data() + pools.back().first_step, typical.data() + end,
              pools.back().sum / pools.back().count);
  // The power that was seen, drawn towards a random walk's 1/2 where the steps are few. It is at
  // most 1, that of a wrong slope.
  const double last = typical[measured - 1], growth = last > 0 ? std::log(last / typical[0]) : 0;
  const double power = std::min((growth + 0.5) / (std::log(double(measured)) + 1), 1.0);
  for (Index step = measured; step < horizon; ++step)
    typical[step] = last * std::pow(double(step + 1) / double(measured), power);
  return typical;
}

// The size that a share `beyond` of the `sizes` exceed. Their mean is about one.
inline double size_exceeded_by(double beyond, const std::vector<double>& sizes, Index span) {
  if (std::ssize(sizes) < min_errors) return -std::log(beyond);
  const double independent = std::min(double(sizes.size()), max_errors_per_row * double(span));
  const double shown = std::max(beyond, std::min(0.5, min_tail_errors / independent));
  return quantile(Eigen::Map<const Vector>(sizes.data(), std::ssize(sizes)), 1 - shown) +
         tail_scale * std::log(shown / beyond);
}

// Errors measured over a span of few horizons understate the next one. The factor that makes up
// for it was tuned for coverage on AutoForecaster's tuning series.
inline double short_span_factor(Index step, Index span) {
  constexpr double widening = 0.4, extra_steps = 4, max_overlap = 1.5;
  return 1 + widening * std::min((double(step) + extra_steps) / double(span), max_overlap);
}

// Offsets to add to a forecast: one row a probability, one column a step, symmetric about zero.
// `errors` has one row an origin and one column a step, and those not finite are left out. The
// origins lie within `span` rows.
inline Matrix error_quantiles(ConstView errors, const Vector& probabilities, Index horizon,
                              Index span) {
  const Index steps = std::min(errors.cols(), horizon);
  const Vector typical = typical_errors(
      {errors.data(), errors.rows(), steps, Eigen::OuterStride<>(errors.outerStride())}, horizon);
  // All steps share one distribution of the error's size over the typical one.
  std::vector<double> sizes;
  for (Index origin = 0; origin < errors.rows(); ++origin)
    for (Index step = 0; step < steps; ++step)
      if (std::isfinite(errors(origin, step)) && typical[step] > 0)
        sizes.push_back(std::abs(errors(origin, step)) / typical[step]);

  Matrix offsets(probabilities.size(), horizon);
  for (Index i = 0; i < probabilities.size(); ++i) {
    const double p = probabilities[i], sign = (p > 0.5) - (p < 0.5);
    require(0 < p && p < 1, "probabilities must lie between 0 and 1");
    const double size = size_exceeded_by(2 * std::min(p, 1 - p), sizes, span);
    for (Index step = 0; step < horizon; ++step)
      offsets(i, step) =
          sign * size * typical[step] * short_span_factor(std::min(step, steps), span);
  }
  return offsets;
}

}  // namespace echocast::intervals
