// How far the running sum of a series ranges, over windows and over prefixes.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "echocast/support/team.hpp"

namespace echocast::measures {

struct WindowStatistics {
  double rescaled_range;  // mean R/S of the windows that vary, or 0 if none does
  double fluctuation;     // root mean square of the running sum about each window's own line
};

// Over the consecutive windows of `size` values in every row. Values must be of order one.
inline WindowStatistics window_statistics(ConstView channels, Index size, Team& team) {
  require(size > 1 && size <= channels.cols(), "the windows do not fit in the series");
  const double middle = (size - 1) / 2.0, time_squares = size * (double(size) * size - 1) / 12;
  double ratios = 0, varying = 0, residuals = 0;
  for (Index row = 0; row < channels.rows(); ++row) {
    team.checkpoint();
    for (Index start = 0; start + size <= channels.cols(); start += size) {
      const auto window = channels.row(row).segment(start, size);
      const double mean = window.mean();
      double walk = 0, low = 0, high = 0, squares = 0, sum = 0, walk_squares = 0, trend = 0;
      for (Index t = 0; t < size; ++t) {
        const double step = window[t] - mean;
        walk += step, squares += step * step;
        low = std::min(low, walk), high = std::max(high, walk);
        sum += walk, walk_squares += walk * walk, trend += (t - middle) * walk;
      }
      residuals += std::max(walk_squares - sum * sum / size - trend * trend / time_squares, 0.0);
      if (squares > 1e-24 * size) ratios += (high - low) / std::sqrt(squares / size), ++varying;
    }
  }
  const double values = channels.rows() * (channels.cols() / size * size);
  return {ratios / std::max(varying, 1.0), std::sqrt(residuals / values)};
}

// The upper convex hull of points added from left to right.
class UpperHull {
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
  UpperHull above, below;
  double sum = 0, mean = 0, squares = 0;
  for (Index t = 0; t < ratios.size(); ++t) {
    if (t % 65536 == 0) team.checkpoint();
    const double value = series[t] - series[0], deviation = value - mean, count = t + 1;
    sum += value, mean = sum / count, squares += deviation * (value - mean);
    above.add(count, sum), below.add(count, -sum);
    const double range = above.height_above(mean) + below.height_above(-mean);
    ratios[t] = squares > 0 ? range / std::sqrt(squares / t) : NAN;
  }
  return ratios;
}

}  // namespace echocast::measures
