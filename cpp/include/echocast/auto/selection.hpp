// Builds the blend for one series: seasons, scale, class, members, weights.
#pragma once

#include "echocast/auto/candidates.hpp"
#include "echocast/auto/detection.hpp"
#include "echocast/auto/weights.hpp"

namespace echocast::automatic {

// From very few rows, intervals on a log scale can be absurdly wide. Values must span so few orders
// of magnitude that their squares stay finite. Near ties in log-likelihood stay linear.
inline constexpr Index min_log_rows = 8;
inline constexpr double min_log_ratio = 1e-50, min_log_evidence = 0.5;

// The fewest rows in which chaos is looked for, and the most that its first, cheap test reads.
inline constexpr Index chaos_rows = 400, nonlinearity_rows = 2000;
// That test drives its reservoirs well into the bend of tanh.
inline constexpr double nonlinear_input_scaling = 1.5;

struct Settings {
  std::vector<Index> periods;  // rising, each at least 2
  bool detect;                 // whether `periods` are only suggestions
  bool reservoirs, others;     // which members may take part
  Draws draws;
};

// A blend, and the measures that decided it.
struct Selection {
  Blend blend;
  Kind kind = Kind::constant;
  double log_evidence = 0;
  double noise = 0;         // the least one-step error, over the variance of the series
  double nonlinearity = 1;  // measured from `chaos_rows` on
  Index open_rows = 0;      // of a shock at the end
  double followed = 1;      // the share of it that the forecast follows
};

// The one-step error of a long linear autoregression over that of reservoirs on three lags.
inline double nonlinearity(const Blend& blend, Series rows, const Draws& draws) {
  const Vector x = Scale::fit(rows.y, false).apply(rows.y);
  const ConstView none = view(rows.exog.leftCols(0));
  Autoregression linear{.lags = choose_lags(blend, many_lags(x.size()), x.size())};
  Autoregression reservoirs{.lags = {1, 2, 3},
                            .reservoir_size = max_reservoir_size,
                            .input_scaling = nonlinear_input_scaling};
  return (linear.fit(x, none, draws) + exact_error) /
         (reservoirs.fit(x, none, draws) + exact_error);
}

// The rows without their shocks, and the pattern fitted to them, on one scale.
struct ScaleTrial {
  Blend blend;
  Cleaned cleaned;

  ScaleTrial(Blend blank, Series rows, bool log)
      : blend(std::move(blank)), cleaned(rows, blend.periods(), log) {
    blend.scale = Scale::fit(cleaned.y, log);
    if (!log) blend.scale.floor = rows.y.minCoeff() >= 0 ? 0 : -INFINITY;
    blend.fit_pattern(rows.with(cleaned.y));
  }

  // Shocks count at a bounded size, so that no scale wins by setting more rows aside.
  double typical_change(Series rows) const {
    const Vector y = cleaned.met_from(0, rows.size(), cleaned.shocks.least);
    const Vector x = blend.decompose(rows.with(y)).adjusted;
    return differences(x).cwiseAbs().mean() * blend.scale.spread;
  }
};

// The linear or the log scale, whichever makes the remaining changes likelier under a Laplace law.
// Sets `evidence` to the log-likelihood by which the log scale is ahead.
inline ScaleTrial on_best_scale(const Blend& blank, Series rows, double& evidence) {
  ScaleTrial linear(blank, rows, false);
  const Vector usual = rows.y - linear.cleaned.shocks.blips;
  const double change = linear.typical_change(rows), most = std::abs(usual.maxCoeff());
  if (rows.size() < min_log_rows || rows.y.minCoeff() < 0 ||
      usual.minCoeff() <= min_log_ratio * most || change <= rounding * most)
    return linear;
  ScaleTrial logged(blank, rows, true);
  if (logged.cleaned.y.minCoeff() <= 0) return linear;
  const double relative = std::max(logged.typical_change(rows), rounding);
  // How far a row moves for a unit step in the log of its cleaned value.
  const auto cleaned = logged.cleaned.y.array();
  const double offset = logged.cleaned.log_offset;
  const Vector units = cleaned * ((usual.array() + offset) / (cleaned + offset));
  const auto later = units.tail(rows.size() - 1).array();
  evidence = double(later.size()) * (std::log(change / relative) - later.log().mean());
  return std::move(evidence > min_log_evidence ? logged : linear);
}

inline Selection select_blend(Series all, const Settings& settings, Team& team) {
  Selection selection;
  Blend& blend = selection.blend;
  const std::vector<Index> offered = seen_twice(settings.periods, all.size());
  blend.window = window_for(offered);
  const Series raw = all.tail(blend.window);

  if (!is_constant(raw.y))
    for (const Index period : settings.detect ? find_seasons(raw, offered) : offered)
      blend.seasons.push_back({Vector::Zero(period)});
  ScaleTrial best = on_best_scale(blend, raw, selection.log_evidence);
  blend = std::move(best.blend);
  const Series rows = raw.with(best.cleaned.y);
  selection.open_rows = best.cleaned.shocks.open_rows,
  selection.followed = best.cleaned.shocks.followed;

  if (is_sparse(rows.y) && std::erase_if(blend.seasons, [&](const Season& season) {
        return !shows_in_sparse_demand(season, rows.y);
      }))
    blend.fit_pattern(rows);
  selection.kind = classify(blend, rows.y);
  const Vector adjusted = blend.decompose(rows).adjusted;
  blend.members = candidates(selection.kind, blend, adjusted, settings.reservoirs, settings.others);
  blend.fit_members(rows, settings.draws, team);
  selection.noise =
      least_error(blend) / (square(deviation(blend.scale.apply(rows.y))) + exact_error);

  if (selection.kind == Kind::long_series) {
    if (rows.size() >= chaos_rows)
      selection.nonlinearity = nonlinearity(blend, rows.tail(nonlinearity_rows), settings.draws);
    weigh_on_held_out(blend, rows, settings.draws, team);
  } else {
    weigh_on_training_rows(blend, adjusted);
  }
  normalize_weights(blend);
  if (selection.kind == Kind::noisy && settings.others &&
      std::ranges::none_of(blend.members, &Member::smooths))
    selection.kind = Kind::regular;
  return selection;
}

}  // namespace echocast::automatic
