// Weighs the fitted members of a blend.
#pragma once

#include "echocast/auto/blend.hpp"

namespace echocast::automatic {

// In a long series, members forecast the last fifth from several origins, for two cycles of the
// shortest season. A weight falls with the fourth power of the error.
inline constexpr Index held_out_parts = 5, held_out_origins = 16;
inline constexpr Index min_held_out_horizon = 14, unseasonal_held_out_horizon = 24;
inline constexpr double weight_power = 4;
// A member that weighs less than this share of the best is not worth running.
inline constexpr double min_weight = 0.05;
// Few rows cannot tell close members apart, so only one with this many times the least one-step
// squared error is left out.
inline constexpr double max_error_ratio = 4;
// A member that errs by less than this share of the squared changes knows the curve itself.
inline constexpr double noise_free_error = 1e-6;

inline void weigh_on_held_out(Blend& blend, Series rows, const Draws& draws, Team& team) {
  const Index held = std::min(rows.size(), blend.window) / held_out_parts,
              first = rows.size() - held;
  const Index wanted =
      blend.seasons.empty() ? unseasonal_held_out_horizon : 2 * blend.seasons[0].period();
  const Index horizon = std::min(std::max(wanted, min_held_out_horizon), held / 2);
  Blend trial = blend;
  trial.fit_pattern(rows.head(first));
  trial.fit_members(rows.head(first), draws, team);
  Matrix misses(held_out_origins, blend.members.size());
  team.for_each(held_out_origins, [&](Index k) {
    const Index origin = first + k * (held - horizon) / (held_out_origins - 1);
    const Matrix paths = trial.member_forecasts(trial.decompose(rows.head(origin), horizon), draws);
    const Vector truth = blend.scale.apply(rows.y.segment(origin, horizon));
    for (Index i = 0; i < paths.rows(); ++i)
      misses(k, i) = (blend.scale.apply(paths.row(i).transpose()) - truth).cwiseAbs().mean();
  });
  const Vector errors = misses.colwise().sum().array() + negligible;
  for (Index i = 0; Member& member : blend.members)
    member.weight = std::pow(errors.minCoeff() / errors[i++], weight_power);
}

inline double least_error(const Blend& blend) {
  return std::ranges::min_element(blend.members, {}, &Member::error)->error + exact_error;
}

// Where a trend has levelled off, the members that learnt to carry it on give way to the theta
// line, whatever its errors were on the way up.
inline void weigh_on_training_rows(Blend& blend, Values adjusted) {
  const double limit = max_error_ratio * least_error(blend);
  const Vector changes = differences(adjusted);
  const bool is_noisy =
      least_error(blend) > noise_free_error * changes.squaredNorm() / double(changes.size());
  const double going_on =
      is_noisy ? std::max(share_going_on(changes.mean(), changes, true), rounding) : 1;
  double most = 0;
  for (Member& member : blend.members) {
    if (member.smooths() ? member.method == Method::damped_trend
                         : member.autoregression->difference)
      member.weight *= going_on;
    if (member.error > limit) member.weight *= member.method == Method::theta ? 1 - going_on : 0;
    most = std::max(most, member.weight);
  }
  for (Member& member : blend.members) member.weight /= most;
}

// Drops the light members, and scales the weights of the rest to sum to one.
inline void normalize_weights(Blend& blend) {
  std::erase_if(blend.members, [](const Member& member) { return !(member.weight >= min_weight); });
  require(!blend.members.empty(), "the values of a series span too wide a range");
  double total = 0;
  for (const Member& member : blend.members) total += member.weight;
  for (Member& member : blend.members) member.weight /= total;
}

}  // namespace echocast::automatic
