// The scale on which a series is modelled.
#pragma once

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// On a log scale, forecasts stop this far below the least value, so that their logs stay finite.
inline constexpr double log_floor_ratio = 20;
inline constexpr double max_exponent = 700;  // exp overflows soon after

// Standardised values, or centred logarithms.
struct Scale {
  bool log = false;
  double centre = 0, spread = 1;
  double floor = -INFINITY;  // forecasts of a series that was never negative stop here

  void fields(auto& visit) {
    visit("log", log), visit("centre", centre), visit("spread", spread), visit("floor", floor);
  }

  static Scale fit(Values y, bool log) {
    const double least = y.minCoeff();
    if (log) return {true, y.array().log().mean(), 1, least / log_floor_ratio};
    // Dividing first avoids overflow, and subtracting first keeps a constant exact.
    const double centre = y[0] + ((y.array() - y[0]) / double(y.size())).sum();
    const double reach = (y.array() - centre).abs().maxCoeff();
    return {false, centre, reach > 0 ? reach * deviation((y.array() - centre).matrix() / reach) : 1,
            least >= 0 ? 0 : -INFINITY};
  }

  // Lowers the floor as far as other rows call for.
  void admit(Values y) {
    if (log)
      floor = std::min(floor, (y.array() > 0).select(y, INFINITY).minCoeff() / log_floor_ratio);
    else if (y.minCoeff() < 0)
      floor = -INFINITY;
  }

  // Values on this scale, with any log undone but still of order one.
  Vector unlogged(const Vector& x) const { return log ? Vector(x.array().exp()) : x; }

  Vector apply(Values y) const {
    if (log) return y.array().max(floor).log() - centre;
    return (y.array() - centre) / spread;
  }

  Vector undo(Values x) const {
    if (log) return (x.array() + centre).min(max_exponent).exp();
    return x.array() * spread + centre;
  }
};

}  // namespace echocast::automatic
