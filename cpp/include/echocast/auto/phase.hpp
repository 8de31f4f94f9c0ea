// Finds where other rows than the training rows lie in the seasons.
#pragma once

#include <numeric>

#include "echocast/auto/blend.hpp"

namespace echocast::automatic {

// These bound the cost of the search, which is otherwise the square or the product of the periods.
inline constexpr Index max_compared_phases = 2000, max_joint_cycle = 1 << 20;

// The `start` at which the seasons fit the changes in these rows best.
inline Index best_fitting_start(const Blend& blend, Series rows) {
  Vector changes = differences(blend.decompose(rows).unadjusted);
  // No change counts for more than the seasons and the usual noise could make of it.
  double limit = shock_moves * median(changes.cwiseAbs());
  for (const Season& season : blend.seasons)
    limit += season.profile.maxCoeff() - season.profile.minCoeff();
  changes = changes.cwiseMin(limit).cwiseMax(-limit);
  const Index skipped = rows.size() - changes.size() - 1;
  Index cycle = 1;
  std::vector<Vector> scores;
  for (const Season& season : blend.seasons) {
    const Index period = season.period();
    const Vector twice = season.profile.replicate(2, 1), steps = differences(twice);
    const PhaseMeans phases(changes, period);
    const Index seen = std::min({period, changes.size(), max_compared_phases});
    Vector& score = scores.emplace_back(period);
    for (Index shift = 0; shift < period; ++shift)
      score[shift] = -phases.cycles * double(period) / double(seen) *
                     (phases.means.head(seen) - steps.segment(shift, seen)).squaredNorm();
    cycle = std::min(std::lcm(cycle, period), max_joint_cycle);
  }
  Vector total = Vector::Zero(cycle);
  for (const Vector& score : scores) Season{score}.add_to(total, skipped);
  return std::ranges::max_element(total) - total.begin();
}

// The `start` of `history`, which is known if it opens or ends as the training rows do.
inline Index find_start(const Blend& blend, Series training, Series history) {
  const Index shared = std::min(training.size(), history.size());
  if (training.y.head(shared) == history.y.head(shared)) return 0;
  if (history.size() == shared && training.y.tail(shared) == history.y)
    return training.size() - shared;
  return best_fitting_start(blend, history);
}

}  // namespace echocast::automatic
