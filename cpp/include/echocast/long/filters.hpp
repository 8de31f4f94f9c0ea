// Causal filters over the rows that lie a whole number of seasons apart.
#pragma once

#include <algorithm>

#include "echocast/support/types.hpp"

namespace echocast::long_series {

using Values = Eigen::Map<const Vector>;
using Output = Eigen::Map<Vector>;

inline constexpr Index median_cycles = 5;

// A leaky unit that reads its own state `lag` rows back: the mean of the first `span` cycles, and
// then an exponential mean. Given `limits`, a row pulls on the state by at most its limit.
inline void leaky_mean(Values x, double span, Index lag, const double* limits, Output out) {
  const Index rows = x.size();
  std::copy_n(x.data(), std::min(lag, rows), out.data());
  const auto follow = [&](Index first, Index last, double rate) {
    const auto next = [&](Index t, double state) {
      if (!limits) return (1 - rate) * state + rate * x(t);
      return state + rate * std::min(std::max(x(t) - state, -limits[t]), limits[t]);
    };
    if (double state = out(first - 1); lag == 1)
      for (Index t = first; t < last; ++t) out(t) = state = next(t, state);
    else
      for (Index t = first; t < last; ++t) out(t) = next(t, out(t - lag));
  };
  Index first = lag;
  for (double cycle = 2; cycle < span && first < rows; ++cycle, first += lag)
    follow(first, std::min(first + lag, rows), 1 / cycle);
  if (first < rows) follow(first, rows, 1 / span);
}

// The mean of the last `width` rows, or of all rows so far.
inline void moving_mean(Values x, Index width, Output out) {
  double sum = 0;
  for (Index t = 0; t < std::min(width, x.size()); ++t) out(t) = (sum += x(t)) / double(t + 1);
  const double share = 1 / double(width);
  for (Index t = width; t < x.size(); ++t) out(t) = (sum += x(t) - x(t - width)) * share;
}

// The median of the last five cycles, or the mean while there are fewer.
inline void moving_median(Values x, Index lag, Output out) {
  const Index first = std::min((median_cycles - 1) * lag, x.size());
  leaky_mean({x.data(), first}, median_cycles, lag, nullptr, out);
  for (Index t = first; t < x.size(); ++t) {
    const double a = x(t - lag), b = x(t - 2 * lag), c = x(t - 3 * lag), d = x(t - 4 * lag);
    const double one = std::max(std::min(a, b), std::min(c, d));
    const double other = std::min(std::max(a, b), std::max(c, d));
    out(t) = std::max(std::min(one, other), std::min(std::max(one, other), x(t)));
  }
}

}  // namespace echocast::long_series
