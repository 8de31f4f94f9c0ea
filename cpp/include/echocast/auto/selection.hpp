// Sorts a series into a class, and builds the blend that the class calls for.
#pragma once

#include <span>

#include "echocast/auto/blend.hpp"
#include "echocast/auto/detection.hpp"
#include "echocast/support/team.hpp"

namespace echocast::automatic {

enum class Kind : Index { constant, short_series, intermittent, noisy, regular, long_series };

inline constexpr Index chaos_rows = 400;  // the fewest in which chaos is looked for

struct Settings {
  std::vector<Index> periods;  // rising, each at least 2
  bool detect;                 // whether `periods` are only suggestions
  bool reservoirs, others;     // which members may take part
  Draws draws;
};

struct Selection {
  Blend blend;
  Kind kind = Kind::constant;
  double log_evidence = 0;
  double noise = 0;         // the least one-step error, over the variance of the series
  double nonlinearity = 1;  // measured from `chaos_rows` on
};

namespace detail {

inline constexpr Index long_rows = 200;

// The latest `recent` lags, and those around each season that leave enough rows to learn from.
inline std::vector<Index> choose_lags(const Blend& blend, Index recent, Index rows) {
  std::vector<Index> lags(recent);
  std::iota(lags.begin(), lags.end(), 1);
  for (const Season& season : blend.seasons)
    for (Index lag = season.period() - 1; lag <= season.period() + 1; ++lag)
      if (lag > lags.back() && 2 * lag < rows) lags.push_back(lag);
  return lags;
}

inline Member autoregression(std::vector<Index> lags, Index difference, Index units,
                             Adjustment adjustment = Adjustment::seasons) {
  return {Method::autoregression, adjustment, Autoregression{difference, std::move(lags), units}};
}

// Every treatment of level and season, each with and without reservoirs.
inline std::vector<Member> treatments(const Blend& blend, Index rows) {
  std::vector<Member> members;
  const auto add = [&](Index recent, Index difference, Adjustment adjustment) {
    for (const Index units : {Index{0}, max_units})
      members.push_back(autoregression(choose_lags(blend, recent, rows - difference), difference,
                                       units, adjustment));
  };
  const Index many = std::min<Index>(rows / 20, 32), recent = blend.seasons.empty() ? many : 3;
  add(recent, 0, Adjustment::seasons), add(recent, 1, Adjustment::seasons);
  if (!blend.seasons.empty()) add(many, 0, Adjustment::none);
  for (const Season& season : blend.seasons)
    if (3 * season.period() <= rows) add(recent, season.period(), Adjustment::none);
  return members;
}

// Weights each member by its error on the last rows, which it was not fitted on.
inline void weigh_on_held_out(Blend& blend, Series rows, const Draws& draws, Team& team) {
  const Index held = std::min(rows.size(), blend.window) / 5, first = rows.size() - held;
  const Index season = blend.seasons.empty() ? 12 : blend.seasons[0].period();
  const Index horizon = std::min(std::max<Index>(2 * season, 14), held / 2);
  Blend trial = blend;
  trial.fit_pattern(rows.head(first));
  trial.fit_members(rows.head(first), draws, team);
  constexpr Index origins = 16;
  Matrix misses(origins, blend.members.size());
  team.for_each(origins, [&](Index k) {
    const Index origin = first + k * (held - horizon) / (origins - 1);
    const Matrix paths = trial.member_forecasts(rows.head(origin), horizon, draws);
    const Vector truth = blend.scale.apply(rows.y.segment(origin, horizon));
    for (Index i = 0; i < paths.rows(); ++i)
      misses(k, i) = (blend.scale.apply(paths.row(i).transpose()) - truth).cwiseAbs().mean();
  });
  const Vector errors = misses.colwise().sum().array() + 1e-9;
  for (Index i = 0; Member& member : blend.members)
    member.weight = std::pow(errors.minCoeff() / errors[i++], 4);
}

// The one-step error of a long linear autoregression over that of reservoirs on three lags.
inline double nonlinearity(const Blend& blend, Series rows, const Draws& draws) {
  const Vector x = Scale::fit(rows.y, false).apply(rows.y);
  const ConstView none = view(rows.exog.leftCols(0));
  Autoregression linear{.lags = choose_lags(blend, std::min<Index>(x.size() / 20, 32), x.size())};
  Autoregression reservoirs{.lags = {1, 2, 3}, .units = max_units, .gain = 1.5};
  return (linear.fit(x, none, draws) + 1e-20) / (reservoirs.fit(x, none, draws) + 1e-20);
}

inline bool is_sparse(Values y) {
  return y.minCoeff() == 0 && 10 * (y.array() == 0).count() >= 3 * y.size();
}

// Fits the pattern on a linear and on a log scale, and keeps the one whose remaining changes are
// likelier under a Laplace law. Returns the log-likelihood by which the log scale is ahead.
inline double fit_on_best_scale(Blend& blend, Series rows, const std::vector<Index>& periods) {
  for (const Index period : periods) blend.seasons.push_back({Vector::Zero(period)});
  const auto typical_change = [&](Blend& trial, bool log) {
    trial.scale = Scale::fit(rows.y, log);
    trial.fit_pattern(rows);
    return differences(trial.adjusted(rows)).cwiseAbs().mean() * trial.scale.spread;
  };
  const double linear = typical_change(blend, false), most = std::abs(rows.y.maxCoeff());
  if (rows.size() < 8 || rows.y.minCoeff() <= 1e-50 * most || linear <= 1e-12 * most) return 0;
  Blend logged = blend;
  const double relative = typical_change(logged, true) + 1e-14;
  const auto later = rows.y.tail(rows.size() - 1).array();
  const double evidence = double(later.size()) * (std::log(linear / relative) - later.log().mean());
  if (evidence > 0.5) blend = std::move(logged);
  return evidence;
}

inline Kind classify(const Blend& blend, Values y, Values adjusted) {
  if (y.minCoeff() == y.maxCoeff()) return Kind::constant;
  const bool patterned =
      autocorrelation(y, 1) > 0.5 ||
      std::ranges::any_of(blend.seasons, [](const Season& s) { return s.strength > 0.4; });
  if (is_sparse(y) && !patterned) return Kind::intermittent;
  if (adjusted.size() < 12) return Kind::short_series;
  return adjusted.size() < long_rows ? Kind::noisy : Kind::long_series;
}

inline std::vector<Member> candidates(Kind kind, const Blend& blend, Values adjusted,
                                      const Settings& settings) {
  const Index rows = adjusted.size();
  if (kind == Kind::constant || kind == Kind::intermittent) return {{Method::level}};
  if (rows < 6) return {{Method::theta}};
  std::vector<Member> members{{Method::theta}, {Method::damped_trend}};
  if (kind == Kind::short_series) return members;
  if (kind == Kind::long_series) {
    std::ranges::move(treatments(blend, rows), std::back_inserter(members));
  } else {
    const Index recent = blend.seasons.empty() && rows >= 60 ? 4 : 2;
    // The test has too little power to clear a very short series of a trend.
    const Index difference = rows < 30 || wanders(adjusted);
    for (const Index units : {Index{0}, unit_group * std::min<Index>(rows / 12, 3)}) {
      members.push_back(autoregression(choose_lags(blend, recent, rows), difference, units));
      // Growth may go on at the same rate or by the same amount, so both are offered.
      if (blend.scale.log && blend.seasons.empty())
        members.emplace_back(Member(members.back())).adjustment = Adjustment::seasons_and_log;
    }
    // Together they count as much as theta or the damped trend.
    for (Member& member : std::span(members).subspan(2))
      member.weight =
          (settings.reservoirs && settings.others ? 1.0 : 2.0) / double(members.size() - 2);
  }
  std::erase_if(members, [&](const Member& member) {
    return !(member.has_reservoirs() ? settings.reservoirs : settings.others);
  });
  return members;
}

}  // namespace detail

// The most rows that a blend with these seasons looks at.
inline Index window_for(const std::vector<Index>& periods, Index rows) {
  Index window = 8000;
  for (const Index period : periods)
    if (period <= rows / 2) window = std::max(window, 4 * period);
  return window;
}

// The season lengths of raw values, once the direct effect of the regressors is taken out.
inline std::vector<Index> find_seasons(Series all, std::vector<Index> suggested) {
  if (all.size() < min_rows) return {};
  std::erase_if(suggested, [&](Index period) { return period > all.size() / 2; });
  Blend blend;
  blend.window = window_for(suggested, all.size());
  const Series rows = all.tail(blend.window);
  if (rows.y.minCoeff() == rows.y.maxCoeff()) return {};
  blend.scale = Scale::fit(rows.y, false);
  blend.fit_pattern(rows);
  return find_periods(blend.adjusted(rows), suggested);
}

inline Selection choose(Series all, const Settings& settings, Team& team) {
  using namespace detail;
  Selection selection;
  Blend& blend = selection.blend;
  std::vector<Index> periods =
      settings.detect ? find_seasons(all, settings.periods) : settings.periods;
  std::erase_if(periods, [&](Index period) { return period > all.size() / 2; });
  blend.window = window_for(settings.periods, all.size());
  const Series rows = all.tail(blend.window);
  if (rows.y.minCoeff() == rows.y.maxCoeff()) periods.clear();
  // Rare demand, and events that regressors explain, are not faults of the data.
  if (!rows.exog.cols() && !is_sparse(rows.y)) blend.removes_spikes = true;
  selection.log_evidence = fit_on_best_scale(blend, rows, periods);

  const Vector adjusted = blend.adjusted(rows);
  selection.kind = classify(blend, rows.y, adjusted);
  blend.members = candidates(selection.kind, blend, adjusted, settings);
  blend.fit_members(rows, settings.draws, team);
  const double least = std::ranges::min(blend.members, {}, &Member::error).error + 1e-20;
  selection.noise = least / (square(deviation(blend.scale.apply(rows.y))) + 1e-20);

  if (selection.kind == Kind::long_series) {
    if (rows.size() >= chaos_rows)
      selection.nonlinearity = nonlinearity(blend, rows.tail(2000), settings.draws);
    weigh_on_held_out(blend, rows, settings.draws, team);
  } else {
    // Too few rows to tell close members apart, so only one that is far worse is left out.
    for (Member& member : blend.members) member.weight *= member.error <= 4 * least;
    if (selection.kind == Kind::noisy && settings.others && !blend.members[0].weight &&
        !blend.members[1].weight)
      selection.kind = Kind::regular;
  }
  std::erase_if(blend.members, [](const Member& member) { return !(member.weight >= 0.05); });
  require(!blend.members.empty(), "the values of a series span too wide a range");
  double total = 0;
  for (const Member& member : blend.members) total += member.weight;
  for (Member& member : blend.members) member.weight /= total;
  return selection;
}

}  // namespace echocast::automatic
