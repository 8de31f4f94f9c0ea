// Turns the errors of forecasts from rolling origins into quantiles of the next forecast's error.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "echocast/support/types.hpp"

namespace echocast::intervals {

// Fewer errors than this show no distribution, and their sizes are taken as exponential.
inline constexpr Index min_errors = 8;
// A quantile is read from the errors only while this many lie beyond it. Further out, the tail is
// exponential, with a scale in mean absolute errors between a Gaussian's and a Laplace law's.
inline constexpr double min_tail_errors = 12, tail_scale = 0.8;
// Forecasts that overlap repeat each other's errors, so a row counts for this many at most.
inline constexpr double max_errors_per_row = 3;
// A bound lies halfway between the symmetric one and that of its own side's errors when this many
// errors are independent.
inline constexpr double asymmetry_errors = 120;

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

// The distribution of errors over the typical one of their step, so of a mean size of about one.
class Shape {
 public:
  // Errors grow with the step as far as they add up, and so are shared by neighbouring origins.
  Shape(std::vector<double> errors, Index span, double growth) : errors_(std::move(errors)) {
    std::ranges::sort(errors_);
    const auto zero = std::ranges::lower_bound(errors_, 0.0) - errors_.begin();
    for (const double error : errors_) sizes_.push_back(std::abs(error));
    std::reverse(sizes_.begin(), sizes_.begin() + zero);
    std::ranges::inplace_merge(sizes_, sizes_.begin() + zero);
    const double count = double(errors_.size());
    shown_ = std::min(0.5, min_tail_errors / std::min(count, max_errors_per_row * double(span)));
    const double independent = std::min(count, double(span)) / (growth * growth);
    asymmetry_ = independent / (independent + asymmetry_errors);
  }

  // It rises with p, and is zero at one half.
  double quantile(double p) const {
    const double sign = (p > 0.5) - (p < 0.5), beyond = 2 * std::min(p, 1 - p);
    if (std::ssize(errors_) < min_errors) return -sign * std::log(beyond);
    const double shown = std::max(beyond, shown_);
    const double both = read(sizes_, 1 - shown);
    const double own = sign * read(errors_, 0.5 + sign * (1 - shown) / 2);
    // Chance in a bound costs coverage, so a side narrows half as readily as it widens.
    const double size = std::lerp(both, own, own < both ? asymmetry_ / 2 : asymmetry_);
    return sign * (std::max(size, 0.0) + tail_scale * (std::log(shown) - std::log(beyond)));
  }

 private:
  static double read(const std::vector<double>& sorted, double p) {
    const double position = p * double(sorted.size() - 1), below = std::floor(position);
    return std::lerp(sorted[Index(below)], sorted[Index(std::ceil(position))], position - below);
  }

  std::vector<double> errors_, sizes_;  // both sorted
  double shown_, asymmetry_;
};

// Errors measured over a span of few horizons understate the next one. The factor that makes up
// for it was tuned for coverage on AutoForecaster's tuning series.
inline double short_span_factor(Index step, Index span) {
  constexpr double widening = 0.4, extra_steps = 4, max_overlap = 1.5;
  return 1 + widening * std::min((double(step) + extra_steps) / double(span), max_overlap);
}

// Offsets to add to a forecast: one row a probability, one column a step, zero at one half.
// `errors` has one row an origin and one column a step, and those not finite are left out. The
// origins lie within `span` rows.
inline Matrix error_quantiles(ConstView errors, const Vector& probabilities, Index horizon,
                              Index span) {
  const Index steps = std::min(errors.cols(), horizon);
  const Vector typical = typical_errors(
      {errors.data(), errors.rows(), steps, Eigen::OuterStride<>(errors.outerStride())}, horizon);
  std::vector<double> relative;
  for (Index origin = 0; origin < errors.rows(); ++origin)
    for (Index step = 0; step < steps; ++step)
      if (std::isfinite(errors(origin, step)) && typical[step] > 0)
        relative.push_back(errors(origin, step) / typical[step]);
  const Shape shape(std::move(relative), span,
                    typical[0] > 0 ? typical[steps - 1] / typical[0] : double(steps));

  Matrix offsets(probabilities.size(), horizon);
  for (Index i = 0; i < probabilities.size(); ++i) {
    require(0 < probabilities[i] && probabilities[i] < 1, "probabilities must lie between 0 and 1");
    const double size = shape.quantile(probabilities[i]);
    for (Index step = 0; step < horizon; ++step)
      offsets(i, step) = size * typical[step] * short_span_factor(std::min(step, steps), span);
  }
  return offsets;
}

}  // namespace echocast::intervals
