// Fits a blend to other rows than its training rows, as far as that is cheap and they allow.
#pragma once

#include "echocast/auto/blend.hpp"

namespace echocast::automatic {

// The present level is the end of a line through this many rows, which also show a drift.
inline constexpr Index level_rows = 100;
// A season is estimated again from this many cycles, or from as many rows as it was fitted on.
inline constexpr Index reestimated_cycles = 8;
// Rows whose changes are this many times larger or smaller are in other units. The upper quartile
// of the changes is safe from spikes, and from some rows that stand still.
inline constexpr double max_unit_ratio = 4, unit_quantile = 0.75;

inline double usual_change(Values x) { return quantile(differences(x).cwiseAbs(), unit_quantile); }

// The linear scale on which `history` moves as much as the training rows did on theirs, if the
// blend's own scale cannot take it.
inline std::optional<Scale> other_scale(const Scale& scale, Values training, Values history) {
  if (scale.log && history.minCoeff() >= 0) return {};
  Scale other = Scale::fit(history, false);
  other.spread = usual_change(history) / usual_change(scale.apply(training));
  const double ratio = other.spread / scale.spread;
  if (!std::isnormal(ratio)) return {};
  if (scale.log || std::max(ratio, 1 / ratio) > max_unit_ratio) return other;
  return {};
}

// How far the level that autoregressions return to has moved. It is the mean of as many rows as
// were fitted, but no further from the present level than it was in training.
inline double level_shift(Values training, Values history) {
  const auto latest = [&](Values x, Index rows) -> Vector {
    return x.tail(std::min({rows, x.size(), training.size()}));
  };
  const auto level = [&](Values x) {
    const Vector rows = latest(x, level_rows);
    return rows.mean() + slope(rows) * double(rows.size() - 1) / 2;
  };
  const double leeway = std::abs(level(training) - training.mean()), present = level(history);
  const double gap = latest(history, training.size()).mean() - present;
  return present + std::clamp(gap, -leeway, leeway) - training.mean();
}

// The blend that follows `history`, which is `raw` without its shocks, where `fitted` is the
// adjusted training series. The members and their weights stay, and so do the readouts unless the
// rows are in other units.
inline Blend following(Blend blend, Series training, Values fitted, Series history, Values raw,
                       const Draws& draws, Team& team) {
  blend.scale.admit(raw);
  if (const auto scale = other_scale(blend.scale, training.y, history.y);
      scale && history.size() >= blend.rows_needed() + min_autoregression_rows) {
    blend.scale = *scale;
    if (raw.minCoeff() >= 0) blend.scale.floor = 0;
    blend.fit_pattern(history);
    blend.fit_members(history, draws, team);
    return blend;
  }
  if (blend.scale.log) blend.scale.admit(history.y);
  const auto has_rows = [&](Index rows) { return history.size() >= std::min(rows, fitted.size()); };
  if (!blend.seasons.empty() && has_rows(reestimated_cycles * blend.seasons.back().period()))
    blend.fit_seasons(blend.decompose(history).unadjusted, history.start);
  const Vector adjusted = blend.decompose(history).adjusted;
  const double shift = level_shift(fitted, adjusted);
  blend.scale.centre += shift * blend.scale.spread;
  for (Member& member : blend.members)
    if (member.method == Method::theta && has_rows(level_rows))
      member.smoother->fit_theta(blend.scale.unlogged(adjusted.array() - shift));
  return blend;
}

}  // namespace echocast::automatic
