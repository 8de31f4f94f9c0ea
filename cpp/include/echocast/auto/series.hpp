// One channel of one series, with its regressors.
#pragma once

#include <vector>

#include "echocast/support/products.hpp"

namespace echocast::automatic {

inline constexpr Index min_rows = 3;  // a level, a slope and one error

struct Series {
  Eigen::Map<const Vector> y;
  ConstView exog;   // row for row with y; it may run on into the future
  Index start = 0;  // where the first row lies in the seasons, counted from the first fitted row

  Index size() const { return y.size(); }
  bool repeats(const Series& other) const {
    return start == other.start && size() == other.size() && y == other.y;
  }
  Series with(const Vector& values) const { return {{values.data(), size()}, exog, start}; }
  Series head(Index count) const { return {{y.data(), count}, exog, start}; }
  Series tail(Index count) const {
    const Index skip = size() - std::min(count, size());
    return {
        {y.data() + skip, size() - skip}, view(exog.bottomRows(exog.rows() - skip)), start + skip};
  }
};

// Only the latest rows are modelled, which bounds the cost, but enough to average a season over.
inline constexpr Index usual_window = 8000, window_cycles = 4;

inline Index window_for(const std::vector<Index>& periods) {
  return std::max(usual_window, periods.empty() ? 0 : window_cycles * periods.back());
}

// Those `periods` of which the rows hold two cycles, the least that tells a season from a trend.
inline std::vector<Index> seen_twice(std::vector<Index> periods, Index rows) {
  std::erase_if(periods, [&](Index period) { return period > rows / 2; });
  return periods;
}

}  // namespace echocast::automatic
