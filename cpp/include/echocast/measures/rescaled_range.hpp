// Hurst's rescaled range of every prefix of a series.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "echocast/support/team.hpp"

namespace echocast::measures {

// The upper convex hull of points added from left to right.
class Hull {
 public:
  void add(double x, double y) {
    const auto slope = [&] { return (y - corners_.back().y) / (x - corners_.back().x); };
    while (corners_.size() > 1 && slope() >= corners_.back().slope) corners_.pop_back();
    corners_.push_back({x, y, corners_.empty() ? HUGE_VAL : slope()});
  }

  // The largest y - slope * x.
  double height_above(double slope) const {
    const Corner& top = *--std::partition_point(corners_.begin() + 1, corners_.end(),
                                                [&](const Corner& c) { return c.slope > slope; });
    return top.y - slope * top.x;
  }

 private:
  struct Corner {
    double x, y, slope;  // of the edge that arrives here
  };
  std::vector<Corner> corners_;
};

// Entry t is R/S (ddof 1) of the first t + 1 values, or NaN while they are all equal. The extremes
// of the running sum less a line lie on its convex hull, so the whole takes n log n, not n^2.
inline Vector prefix_rescaled_ranges(std::span<const double> series, Team& team) {
  Vector ratios(series.size());
  Hull above, below;
  double sum = 0, mean = 0, squares = 0;
  for (Index t = 0; t < ratios.size(); ++t) {
    if (t % 65536 == 0) team.checkpoint();
    const double value = series[t] - series[0], surprise = value - mean, count = t + 1;
    sum += value, mean = sum / count, squares += surprise * (value - mean);
    above.add(count, sum), below.add(count, -sum);
    const double range = above.height_above(mean) + below.height_above(-mean);
    ratios[t] = squares > 0 ? range / std::sqrt(squares / t) : NAN;
  }
  return ratios;
}

}  // namespace echocast::measures
