// The choices for one series, as a record of fixed size for `explain`.
#pragma once

#include "echocast/auto/selection.hpp"

namespace echocast::automatic {

// What was chosen for one series, and the measures that decided it.
struct Summary {
  Index kind, log, rows_needed, open_rows, periods[max_seasons];
  double strengths[max_seasons], log_evidence, noise, nonlinearity, followed;
  double weights[6];  // level, rate, theta, damped trend, linear autoregressions, reservoirs

  static Summary of(const Selection& selection) {
    const Blend& blend = selection.blend;
    Summary summary{Index(selection.kind),
                    blend.scale.log,
                    blend.rows_needed(),
                    selection.open_rows,
                    {},
                    {},
                    selection.log_evidence,
                    selection.noise,
                    selection.nonlinearity,
                    selection.followed,
                    {}};
    for (Index i = 0; const Season& season : blend.seasons)
      summary.periods[i] = season.period(), summary.strengths[i++] = season.strength;
    for (const Member& member : blend.members)
      summary.weights[Index(member.method) + (member.has_reservoirs())] += member.weight;
    return summary;
  }
};

}  // namespace echocast::automatic
