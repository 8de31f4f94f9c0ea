// Finds the season lengths of a series.
#pragma once

#include "echocast/auto/regressors.hpp"
#include "echocast/auto/seasons.hpp"
#include "echocast/auto/series.hpp"

namespace echocast::automatic {

inline constexpr Index max_seasons = 4;

// The evidence, in standard deviations, that a suggested season needs. A long one has many
// harmonics that a slow drift can fake, and a week that only a day suggests is a guess.
inline constexpr double suggested_evidence = 1, long_suggested_evidence = 3, week_evidence = 4;
// Fewer rows seldom show a season beside the suggested ones, and the search would cost more than
// the rest of the fit.
inline constexpr Index min_rows_for_more_seasons = 700;
// These bound the cost of the search, which is their product. A year of days is within them.
inline constexpr Index max_searched_rows = 4000, max_searched_period = 400;
// Smooth seasons are scored with up to this many harmonics, and sharp ones with all.
inline constexpr Index max_smooth_harmonics = 6;

// In twice the log of the odds: the head start of lengths that calendars make, and the margin that
// makes up for trying many periods. It doubles for a second season, and in very few rows.
inline constexpr double calendar_prior = 10, search_margin = 11;
inline constexpr Index few_searched_rows = 30;
// A season that leaves less than this share of the deviation needs no further test. It could fail
// one, as a short autoregression follows a noise-free wave just as well.
inline constexpr double exact_season_rest = 0.02;
// A divisor of a period is a season of its own if it is this long and fits this often, as a day
// does in a week. Otherwise it is a harmonic, as 4 and 6 are of 12.
inline constexpr Index min_inner_period = 4, min_inner_cycles = 5;

// Two cycles may do in a series too short for the spectrum, if the second differs from the first by
// a small share of the deviation. A few rows, or a few rare events, often repeat by chance. The
// most rows bound the cost, which is their square.
inline constexpr Index min_repeating_rows = 14, max_repeating_rows = 199, min_repeating_events = 6;
inline constexpr double max_repeating_change = 0.25;

// The lags of the autoregression that a season must beat.
inline constexpr Index short_memory = 4;

namespace detail {

// The best Fourier series of one period for x, taken as white noise.
struct PeriodScore {
  double gain = 0;       // in twice the log-likelihood, less the Bayesian information penalty
  double explained = 0;  // the share of the variance
  Index terms = 0;       // 0 if none gains anything

  PeriodScore() = default;
  PeriodScore(Values x, Index period) {
    const double rows = double(x.size()), total = x.squaredNorm();
    const PhaseMeans phases(x, period);
    const auto consider = [&](double power, Index count) {
      const double share = std::min(power * phases.cycles / total, 1 - rounding);
      const double net = -rows * std::log1p(-share) - double(count) * std::log(rows);
      if (net > gain) gain = net, explained = share, terms = count;
    };
    const Harmonics harmonics(period);
    double power = 0;
    for (Index k = 1; k <= std::min((period - 1) / 2, max_smooth_harmonics); ++k)
      consider(power += harmonics.part(phases.means, k).squaredNorm(), 2 * k);
    consider((total - phases.residuals(x).squaredNorm()) / phases.cycles, period - 1);
  }
};

// The one-step error of an autoregression on a few lags.
inline double short_memory_error(Values x) {
  const Index count = x.size() - short_memory;
  const TileBuffer samples(short_memory + 1, count);
  for (Index i = 0; i <= short_memory; ++i) samples.matrix().row(i) = x.segment(i, count);
  return ridge_by_gcv(samples, Vector::Ones(short_memory)).error + variance_floor;
}

inline Vector detrended(Values x) {
  return x.array() - x.mean() - slope(x) * centred_time(x.size()).array();
}

inline double prior(Index period) {
  constexpr Index calendar[] = {4, 7, 12, 24, 48, 52, 96, 168, 336, 365};
  return calendar_prior * double(std::ranges::count(calendar, period));
}

inline bool is_inner_season(Index part, Index whole) {
  return whole % part == 0 && part >= min_inner_period && whole >= min_inner_cycles * part;
}

// The period with three cycles that stands out most in the spectrum, or 0 if it does not clear the
// `margin`.
inline Index strongest_period(Values series, double margin) {
  const Vector x = detrended(series);
  if (x.size() < 3 * short_memory || deviation(x) < negligible) return 0;
  Vector white = x.tail(x.size() - 1) - std::max(autocorrelation(x, 1), 0.0) * x.head(x.size() - 1);
  white.array() -= white.mean();
  Index period = 0;
  PeriodScore best;
  for (Index trial = 2; trial <= std::min(x.size() / 3, max_searched_period); ++trial)
    if (const PeriodScore score(white, trial);
        score.gain + prior(trial) > best.gain + prior(period) && score.terms)
      best = score, period = trial;
  if (!period) return 0;

  // If most of a week of hours is the daily cycle, the day is taken first.
  const PeriodScore whole = best;
  best = {};
  for (Index part = 2, length = period; part < length; ++part) {
    if (!is_inner_season(part, length)) continue;
    const PeriodScore score(white, part);
    if (score.explained > whole.explained / 2 && score.gain > best.gain)
      best = score, period = part;
  }
  if (!best.terms) best = whole;

  // Short memory alone makes broad peaks. A season must still help once that is allowed for.
  Vector rest = series;
  Season::fit(series, period).add_to(rest, 0, -1);
  rest = detrended(rest);
  if (deviation(rest) < exact_season_rest * deviation(x)) return period;
  const double spare_rows = double(x.size() - short_memory - best.terms);
  const double gain = spare_rows * std::log(short_memory_error(x) / short_memory_error(rest));
  // Even in noise, a profile gains about one for each of its free values.
  const double penalty =
      std::max(double(best.terms) * std::log(double(x.size())), double(period - 1));
  return gain > penalty + margin - prior(period) ? period : 0;
}

// The shortest period at which a short series all but repeats itself, or 0. One cycle must foretell
// the next better than a short autoregression does, which follows a smooth wave of any period.
inline Index repeating_period(Values series) {
  if (series.size() < min_repeating_rows || series.size() > max_repeating_rows) return 0;
  if ((series.array() > series.minCoeff()).count() < min_repeating_events) return 0;
  const Vector x = detrended(series);
  const double spread = deviation(x);
  if (spread < negligible) return 0;
  const double limit = std::min(max_repeating_change * spread, std::sqrt(short_memory_error(x)));
  for (Index period = 2; 2 * period <= x.size(); ++period)
    if (deviation(differences(x, period)) < limit) return period;
  return 0;
}

// Keeps those of the `suggested` periods that x bears out, then searches the spectrum of the rest.
inline std::vector<Index> search_periods(Vector x, const std::vector<Index>& suggested) {
  std::vector<Index> periods;
  const auto keep = [&](const Season& season) {
    season.add_to(x, 0, -1);
    periods.push_back(season.period());
  };
  const auto keep_if_evident = [&](Index period, double evidence) {
    if (2 * period > x.size() || std::ranges::count(periods, period)) return;
    if (const Season season = Season::fit(x, period); season.evidence > evidence) keep(season);
  };
  for (const Index period : suggested)
    keep_if_evident(period, period > long_period ? long_suggested_evidence : suggested_evidence);
  if (!periods.empty() && x.size() < min_rows_for_more_seasons) return periods;

  x = x.tail(std::min(x.size(), max_searched_rows)).eval();
  while (std::ssize(periods) + 1 < max_seasons) {
    const bool doubtful = !periods.empty() || x.size() < few_searched_rows;
    const Index period = strongest_period(x, doubtful ? 2 * search_margin : search_margin);
    if (!period || std::ranges::count(periods, period)) break;
    keep(Season::fit(x, period));
    // A day of hours, or of their parts, suggests a week.
    if (period % 24 == 0 && period % 7) keep_if_evident(7 * period, week_evidence);
  }
  if (const Index period = periods.empty() ? repeating_period(x) : 0) return {period};
  const auto found = periods;
  std::erase_if(periods, [&](Index part) {
    return std::ranges::any_of(found, [&](Index whole) {
      return whole > part && whole % part == 0 && !is_inner_season(part, whole);
    });
  });
  std::ranges::sort(periods);
  return periods;
}

}  // namespace detail

// The season lengths of raw values, in rising order, as the `suggested` ones must be.
inline std::vector<Index> find_seasons(Series all, const std::vector<Index>& suggested) {
  const std::vector<Index> periods = seen_twice(suggested, all.size());
  const Series rows = all.tail(window_for(periods));
  if (rows.size() < min_rows || is_constant(rows.y)) return {};
  Vector x = Scale::fit(rows.y, false).apply(rows.y);
  const Regressors regressors = Regressors::fit(x, rows.exog, 0);
  x -= regressors.standardize(rows.exog).lazyProduct(regressors.effects);
  return detail::search_periods(std::move(x), periods);
}

}  // namespace echocast::automatic
