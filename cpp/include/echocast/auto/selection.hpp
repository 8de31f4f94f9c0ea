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

// Fits the pattern on a linear and on a log scale, and keeps the one whose remaining changes are
// likelier under a Laplace law. Returns the log-likelihood by which the log scale is ahead.
inline double fit_on_best_scale(Blend& blend, Series rows) {
  const auto typical_change = [&](Blend& trial, bool log) {
    trial.scale = Scale::fit(rows.y, log);
    trial.fit_pattern(rows);
    return differences(trial.decompose(rows).adjusted).cwiseAbs().mean() * trial.scale.spread;
  };
  const double linear = typical_change(blend, false), most = std::abs(rows.y.maxCoeff());
  if (rows.size() < min_log_rows || rows.y.minCoeff() <= min_log_ratio * most ||
      linear <= rounding * most)
    return 0;
  Blend logged = blend;
  const double relative = std::max(typical_change(logged, true), rounding);
  const auto later = rows.y.tail(rows.size() - 1).array();
  const double evidence = double(later.size()) * (std::log(linear / relative) - later.log().mean());
  if (evidence > min_log_evidence) blend = std::move(logged);
  return evidence;
}

inline Selection select_blend(Series all, const Settings& settings, Team& team) {
  Selection selection;
  Blend& blend = selection.blend;
  const std::vector<Index> offered = seen_twice(settings.periods, all.size());
  blend.window = window_for(offered);
  const Series rows = all.tail(blend.window);

  if (!is_constant(rows.y))
    for (const Index period : settings.detect ? find_seasons(rows, offered) : offered)
      blend.seasons.push_back({Vector::Zero(period)});
  // Rare demand, and events that regressors explain, are not faults of the data.
  blend.removes_spikes = !rows.exog.cols() && !is_sparse(rows.y);
  selection.log_evidence = fit_on_best_scale(blend, rows);

  selection.kind = classify(blend, rows.y);
  blend.members = candidates(selection.kind, blend, blend.decompose(rows).adjusted,
                             settings.reservoirs, settings.others);
  blend.fit_members(rows, settings.draws, team);
  selection.noise =
      least_error(blend) / (square(deviation(blend.scale.apply(rows.y))) + exact_error);

  if (selection.kind == Kind::long_series) {
    if (rows.size() >= chaos_rows)
      selection.nonlinearity = nonlinearity(blend, rows.tail(nonlinearity_rows), settings.draws);
    weigh_on_held_out(blend, rows, settings.draws, team);
  } else {
    weigh_on_training_rows(blend);
  }
  normalize_weights(blend);
  if (selection.kind == Kind::noisy && settings.others &&
      std::ranges::none_of(blend.members, &Member::smooths))
    selection.kind = Kind::regular;
  return selection;
}

}  // namespace echocast::automatic
