// Small statistics of one series.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "echocast/support/quantile.hpp"

namespace echocast::automatic {

using Values = Eigen::Ref<const Vector>;

// What counts as nothing in a series of order one: a deviation, a relative difference, and the
// squared error of an exact fit.
inline constexpr double negligible = 1e-9, rounding = 1e-12, exact_error = 1e-20;
// Added to a variance before it divides, so that exact data give no NaN.
inline constexpr double variance_floor = rounding * rounding;
// The same for a quantity in any units.
inline constexpr double smallest = 1e-300;

inline bool is_constant(Values x) { return x.minCoeff() == x.maxCoeff(); }

// Whether the values differ only in their last bits, be they doubles or widened floats.
inline bool is_constant_up_to_rounding(Values x) {
  constexpr double float_rounding = 4e-7;
  const double range = x.maxCoeff() - x.minCoeff(), size = std::abs(x[0]);
  return range <= rounding * size ||
         (range <= float_rounding * size && x.cast<float>().cast<double>() == x);
}

inline double square(double x) { return x * x; }

inline double deviation(Values x) { return std::sqrt((x.array() - x.mean()).square().mean()); }

// x[t] - x[t - lag], or x itself for lag 0.
inline Vector differences(Values x, Index lag = 1) {
  if (lag == 0) return x;
  const Index count = std::max<Index>(x.size() - lag, 0);
  return x.tail(count) - x.head(count);
}

// The mean of the middle half of (value, weight) pairs whose weights sum to one. Sorts them.
inline double interquartile_mean(std::vector<std::pair<double, double>>& votes) {
  std::ranges::sort(votes, less_with_nan_last, &std::pair<double, double>::first);
  // Summing departures from one value keeps a constant exact.
  const double middle = votes[votes.size() / 2].first;
  double below = 0, sum = 0;
  for (const auto& [value, weight] : votes) {
    const double inside = std::min(below + weight, 0.75) - std::max(below, 0.25);
    if (inside > 0) sum += inside * (value - middle);
    below += weight;
  }
  return middle + 2 * sum;
}

inline Vector centred_time(Index size) {
  return Vector::LinSpaced(size, -0.5 * double(size - 1), 0.5 * double(size - 1));
}

// The slope of the least-squares line.
inline double slope(Values x) {
  const Vector time = centred_time(x.size());
  return x.size() < 2 ? 0 : time.dot(x) / time.squaredNorm();
}

inline double autocorrelation(Values x, Index lag) {
  const Vector centred = x.array() - x.mean();
  const double total = centred.squaredNorm();
  const Index count = x.size() - lag;
  return total > 0 && count > 0 ? centred.head(count).dot(centred.tail(count)) / total : 0;
}

// Weights that sum to one, in proportion to the Gaussian likelihood of each squared error.
template <class Errors>
Errors likelihoods(const Errors& errors, Index rows) {
  constexpr double least_log = -200;  // keeps clear of slow denormal numbers
  const Errors weights =
      (-0.5 * double(rows) * (errors / errors.minCoeff()).log()).max(least_log).exp();
  return weights / weights.sum();
}

// Whether the test of Kwiatkowski, Phillips, Schmidt and Shin (1992) rejects a steady level at 5%.
inline bool rejects_steady_level(Values x) {
  constexpr double critical_value = 0.463;
  const double size = double(x.size()), mean = x.mean();
  double sum = 0, sums = 0, inflation = 1;
  for (const double value : x) sums += square(sum += value - mean);
  const Index lags = Index(3 * std::sqrt(size) / 13);
  for (Index lag = 1; lag <= lags; ++lag)
    inflation += 2 * (1 - double(lag) / double(lags + 1)) * autocorrelation(x, lag);
  return sums > critical_value * square(size * deviation(x)) * inflation;
}

}  // namespace echocast::automatic
