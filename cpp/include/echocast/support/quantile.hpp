// Order statistics.
#pragma once

#include <algorithm>
#include <cmath>

#include "echocast/support/types.hpp"

namespace echocast {

// NaN counts as the largest value, because sorting needs a total order.
inline constexpr auto less_with_nan_last = [](double a, double b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
};

// Interpolates between the two nearest values, of which x must have at least one.
inline double quantile(Vector x, double probability) {
  const double position = probability * double(x.size() - 1);
  double *const below = x.data() + Index(position), *const end = x.data() + x.size();
  std::nth_element(x.data(), below, end, less_with_nan_last);
  if (below + 1 == end) return *below;
  return std::lerp(*below, *std::min_element(below + 1, end, less_with_nan_last),
                   position - std::floor(position));
}

inline double median(Vector x) { return quantile(std::move(x), 0.5); }

}  // namespace echocast
