// Sorts a series into a class, and lists the members that the class calls for.
#pragma once

#include <numeric>

#include "echocast/auto/blend.hpp"

namespace echocast::automatic {

// python/echocast/auto/choice.py names these in the same order.
enum class Kind : Index { constant, short_series, intermittent, noisy, regular, long_series };

inline constexpr Index min_damped_trend_rows = 6;  // one more than its parameters
// Sparse demand is intermittent, unless persistence (the autocorrelation at lag 1) says when the
// zeros come, or a strong season does in a long series.
inline constexpr double max_intermittent_persistence = 0.7;
// A few large sales readily fake a season. One must stand out by this many deviations, and its
// autocorrelation by this many standard errors.
inline constexpr double sparse_season_evidence = 3, sparse_season_correlation = 1;
// The test for a steady level has too little power to clear fewer rows of a trend.
inline constexpr Index min_stationary_rows = 30;
// Smoothers work without the log, so that trends are straight. Where the usual change of the log is
// larger than this, a few high rows would rule them, and they keep it. In few rows they do not, as
// a trend that is only noise would then grow exponentially.
inline constexpr double skewed_log_change = 0.5;
inline constexpr Index min_skewed_rows = 24;

// The sizes of autoregressions, which grow with the rows that there are to learn from. Seasonal
// lags take the place of most recent ones.
inline constexpr Index few_lags = 2, more_lags = 4, rows_for_more_lags = 60,
                       lags_beside_seasons = 3;
inline constexpr Index rows_per_lag = 20, max_recent_lags = 32;
inline constexpr Index rows_per_unit = 3, max_noisy_reservoir_size = 12;

inline bool shows_in_sparse_demand(const Season& season, Values y) {
  return season.evidence > sparse_season_evidence &&
         autocorrelation(y, season.period()) * std::sqrt(double(y.size())) >
             sparse_season_correlation;
}

inline bool is_skewed(const Blend& blend, Values adjusted) {
  return blend.scale.log && adjusted.size() >= min_skewed_rows &&
         median(differences(adjusted).cwiseAbs()) > skewed_log_change;
}

// Any class but `regular`, which shows only once the members are fitted.
inline Kind classify(const Blend& blend, Values y) {
  if (is_constant(y)) return Kind::constant;
  const bool patterned = blend.has_strong_season()
                             ? y.size() >= long_rows
                             : autocorrelation(y, 1) > max_intermittent_persistence;
  if (is_sparse(y) && !patterned) return Kind::intermittent;
  if (y.size() < min_autoregression_rows) return Kind::short_series;
  return y.size() < long_rows ? Kind::noisy : Kind::long_series;
}

inline Index many_lags(Index rows) { return std::min(rows / rows_per_lag, max_recent_lags); }

// The latest `recent` lags, and those around each season that leave half the rows to learn from.
inline std::vector<Index> choose_lags(const Blend& blend, Index recent, Index rows) {
  std::vector<Index> lags(recent);
  std::iota(lags.begin(), lags.end(), 1);
  for (const Season& season : blend.seasons)
    for (Index lag = season.period() - 1; lag <= season.period() + 1; ++lag)
      if (lag > lags.back() && 2 * lag < rows) lags.push_back(lag);
  return lags;
}

// Every treatment of level and season, each with and without reservoirs.
inline std::vector<Member> long_autoregressions(const Blend& blend, Index rows) {
  std::vector<Member> members;
  const auto add = [&](Index recent, Index difference, Adjustment adjustment) {
    const auto lags = choose_lags(blend, recent, rows - difference);
    for (const Index size : {Index{0}, max_reservoir_size})
      members.push_back(
          {Method::autoregression, adjustment, Autoregression{difference, lags, size}});
  };
  const Index recent = blend.seasons.empty() ? many_lags(rows) : lags_beside_seasons;
  add(recent, 0, Adjustment::seasons), add(recent, 1, Adjustment::seasons);
  if (!blend.seasons.empty()) add(many_lags(rows), 0, Adjustment::none);
  // Differencing spends one cycle, and a seasonal lag needs two more.
  for (const Season& season : blend.seasons)
    if (3 * season.period() <= rows) add(recent, season.period(), Adjustment::none);
  return members;
}

// One treatment of the level, with and without reservoirs.
inline std::vector<Member> noisy_autoregressions(const Blend& blend, Values adjusted) {
  const Index rows = adjusted.size(), group = RingReservoirs::group;
  const Index recent = blend.seasons.empty() && rows >= rows_for_more_lags ? more_lags : few_lags;
  const Index difference = rows < min_stationary_rows || rejects_steady_level(adjusted);
  const Index units = std::min(rows / rows_per_unit, max_noisy_reservoir_size) / group * group;
  std::vector<Member> members;
  for (const Index size : {Index{0}, units}) {
    const Autoregression model{difference, choose_lags(blend, recent, rows), size};
    members.push_back({Method::autoregression, Adjustment::seasons, model});
    // Growth may go on at the same rate or by the same amount, so both are offered.
    if (blend.scale.log && blend.seasons.empty() && !is_skewed(blend, adjusted))
      members.push_back({Method::autoregression, Adjustment::seasons_and_log, model});
  }
  return members;
}

// Unfitted members. `reservoirs` and `others` say which may take part, where there is a choice.
inline std::vector<Member> candidates(Kind kind, const Blend& blend, Values adjusted,
                                      bool reservoirs, bool others) {
  if (kind == Kind::constant) return {{Method::level}};
  if (kind == Kind::intermittent) return {{Method::rate}};
  if (adjusted.size() < min_damped_trend_rows) return {{Method::theta}};
  const Adjustment smoothed =
      is_skewed(blend, adjusted) ? Adjustment::seasons : Adjustment::seasons_and_log;
  std::vector<Member> members{{Method::theta, smoothed}, {Method::damped_trend, smoothed}};
  if (kind == Kind::short_series) return members;

  auto added = kind == Kind::long_series ? long_autoregressions(blend, adjusted.size())
                                         : noisy_autoregressions(blend, adjusted);
  // Those that take part count together as much as theta or the damped trend.
  if (kind == Kind::noisy)
    for (Member& member : added)
      member.weight = (reservoirs && others ? 1 : 2) / double(added.size());
  std::ranges::move(added, std::back_inserter(members));
  std::erase_if(members, [&](const Member& member) {
    return !(member.has_reservoirs() ? reservoirs : others);
  });
  return members;
}

}  // namespace echocast::automatic
