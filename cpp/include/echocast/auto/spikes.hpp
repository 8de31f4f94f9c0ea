// Replaces lone spikes by what their neighbours and the same phase of other cycles suggest.
#pragma once

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// A bend is how far a row lies from the mean of its neighbours. A spike's is a multiple of the
// usual one, which takes some rows to know, and it bends both neighbours the other way.
inline constexpr Index min_spike_rows = 16;
inline constexpr double usual_bend_quantile = 0.9, spike_bends = 4, min_rebound = 0.3;
// The row before the last has one neighbour's bend to confirm it, so its spike must be larger, and
// that bend close to -1/2 of its own. A new level would make it -1.
inline constexpr double late_spike_factor = 3, late_rebound_tolerance = 0.1;
// With fewer cycles, a seasonal peak cannot be told from a spike.
inline constexpr Index min_spike_cycles = 3;

// The last row always stays, as it may be the start of a new level.
inline Vector without_spikes(Vector x, Index period) {
  if (x.size() < min_spike_rows) return x;
  Vector bends = -0.5 * differences(differences(x));
  for (Index phase = 0; phase < period; ++phase) {
    auto same = bends(Eigen::seq(phase, bends.size() - 1, period));
    same.array() -= median(same);
  }
  const double limit = spike_bends * quantile(bends.cwiseAbs(), usual_bend_quantile) + negligible;
  for (Index t = 1; t + 1 < bends.size(); ++t)
    if (std::abs(bends[t]) > limit &&
        std::max(bends[t - 1] / bends[t], bends[t + 1] / bends[t]) < -min_rebound)
      x[t + 1] -= bends[t];
  if (const Index t = bends.size() - 1;
      std::abs(bends[t]) > late_spike_factor * limit &&
      std::abs(bends[t - 1] / bends[t] + 0.5) < late_rebound_tolerance)
    x[t + 1] -= bends[t];
  return x;
}

}  // namespace echocast::automatic
