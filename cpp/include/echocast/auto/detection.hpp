// Finds the season lengths of a series.
#pragma once

#include "echocast/auto/regressors.hpp"
#include "echocast/auto/seasons.hpp"
#include "echocast/auto/series.hpp"
#include "echocast/auto/spectrum.hpp"

namespace echocast::automatic {

inline constexpr Index max_seasons = 4;

// The evidence, in standard deviations, that a suggested season needs. A long one has many
// harmonics that a slow drift can fake, and a week that only a day suggests is a guess.
inline constexpr double suggested_evidence = 1, long_suggested_evidence = 3, week_evidence = 4;
// That evidence allows for noise with a memory of one row, and so overlooks the fine detail of a
// smooth series. A long season is also kept if its phases differ this much in what a short
// autoregression cannot predict.
inline constexpr double detail_evidence = 6;
// Fewer rows seldom show a season beside the suggested ones, and the search would cost more than
// the rest of the fit.
inline constexpr Index min_rows_for_more_seasons = 700;
// Each period up to this is scored on the latest rows, at a cost of their product. A year of days
// is within them. Longer ones are screened in the spectrum of more rows.
inline constexpr Index max_searched_rows = 4000, max_searched_period = 400,
                       max_screened_rows = 1 << 17;
// Smooth seasons are scored with up to this many harmonics, and sharp ones with all.
inline constexpr Index max_smooth_harmonics = 6;

// In twice the log of the odds: the head start of lengths that calendars make, and the margin that
// makes up for trying many periods. It doubles for a second season, and in very few rows.
inline constexpr double calendar_prior = 10, search_margin = 11;
inline constexpr Index few_searched_rows = 30;
// A season that leaves less than this share of the deviation needs no further test. It could fail
// one, as a short autoregression follows a noise-free wave just as well.
inline constexpr double exact_season_rest = 0.02;
// Nor does a long cycle whose power is many times the median on either side of it, as a few lags
// cannot carry it, even if its length wanders. The ratio grows with the log of the cycles, which
// counts the chances of noise, and doubles for the unsure median of a few neighbours. A first
// season of a calendar's length may pass in this way too, as a few odd rows can fail it on the
// other test.
inline constexpr double peak_ratio = 3.5, peak_ratio_growth = 1.7, unsure_neighbours = 5;
// A peak within this share of a known period is the same cycle, wandering.
inline constexpr double max_wander = 0.25;
// Changes from row to row drown a slow wave in noise. Changes over this many rows do not.
inline constexpr Index slow_lag = 50;
inline constexpr Index max_neighbours = 30;
// A divisor of a period is a season of its own if it is this long and fits this often, as a day
// does in a week. Otherwise it is a harmonic, as 4 and 6 are of 12.
inline constexpr Index min_inner_period = 4, min_inner_cycles = 5;
// Any divisor is the season if it explains this share of what its multiple does.
inline constexpr double whole_season_share = 0.999;

// Two cycles may do, if the second differs from the first by a small share of the deviation, and of
// the change over any other season. A few rows, or a few rare events, often repeat by chance. Most
// periods are ruled out on the first rows.
inline constexpr Index min_repeating_rows = 14, min_repeating_events = 6, first_compared_rows = 100;
inline constexpr double max_repeating_change = 0.25;

// Shocks can hide a season or fake one, if less than this share of the deviation remains without
// them. The search is then made again.
inline constexpr double max_cleaned_deviation = 0.85;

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
    const double within = phases.residuals(x).squaredNorm();
    Vector missed = phases.means;  // by the series so far
    const auto consider = [&](Index count) {
      const double rest = within + double(x.size() / period) * missed.squaredNorm() +
                          missed.head(x.size() % period).squaredNorm();
      const double share = std::min(1 - rest / total, 1 - rounding);
      const double net = -rows * std::log1p(-share) - double(count) * std::log(rows);
      if (net > gain) gain = net, explained = share, terms = count;
    };
    const Harmonics harmonics(period);
    for (Index k = 1; k <= std::min((period - 1) / 2, max_smooth_harmonics); ++k)
      missed -= harmonics.part(phases.means, k), consider(2 * k);
    missed.setZero(), consider(period - 1);
  }
};

// An autoregression on a few lags, the oldest first.
inline GcvFit fit_short_memory(Values x) {
  const Index count = x.size() - short_memory;
  const TileBuffer samples(short_memory + 1, count);
  for (Index i = 0; i <= short_memory; ++i) samples.matrix().row(i) = x.segment(i, count);
  return ridge_by_gcv(samples, Vector::Ones(short_memory));
}

inline double short_memory_error(Values x) { return fit_short_memory(x).error + variance_floor; }

// x less the plain means of each phase of the `known` periods.
inline Vector without_phase_means(Vector x, const std::vector<Index>& known) {
  for (const Index period : known) x = PhaseMeans(x, period).residuals(x);
  return x.array() - x.mean();
}

// The analysis of variance by phase of a short autoregression's errors, in standard deviations.
inline double evidence_of_detail(Values series, Index period, const std::vector<Index>& known) {
  const Vector x = without_phase_means(series, known), weights = fit_short_memory(x).weights;
  Vector errors = x.tail(x.size() - short_memory);
  for (Index i = 0; i < short_memory; ++i) errors -= weights[i] * x.segment(i, errors.size());
  errors = without_phase_means(errors, known);
  const double within = PhaseMeans(errors, period).residuals(errors).squaredNorm();
  const double phases = double(period - 1), spare = double(errors.size() - period);
  const double ratio = (errors.squaredNorm() - within) / phases / (within / spare + exact_error);
  return (ratio - 1) / std::sqrt(2 / phases + 2 / spare);
}

inline Vector detrended(Values x) {
  return x.array() - x.mean() - slope(x) * centred_time(x.size()).array();
}

inline constexpr Index calendar_periods[] = {4,    7,    12,   24,   48,   52,   96,
                                             144,  168,  288,  336,  365,  672,  720,
                                             1008, 1440, 2016, 3600, 8760, 10080};

inline double prior(Index period) {
  return calendar_prior * double(std::ranges::count(calendar_periods, period));
}

inline bool is_inner_season(Index part, Index whole) {
  return whole % part == 0 && part >= min_inner_period && whole >= min_inner_cycles * part;
}

// The best of the periods tried so far.
struct Contest {
  Values white;
  Index period = 0;
  PeriodScore score = {};

  bool enter(Index trial) {
    if (trial < 2 || 3 * trial > white.size() + 1) return false;
    const PeriodScore own(white, trial);
    if (!own.terms || own.gain + prior(trial) <= score.gain + prior(period)) return false;
    score = own, period = trial;
    return true;
  }

  void search() {
    for (Index trial = 2; trial <= max_searched_period; ++trial) enter(trial);
  }

  // Enters the periods whose smooth and whose sharp gain the spectrum puts highest, and those of
  // calendars, then climbs to the best period nearby.
  void screen() {
    const Spectrum spectrum(white);
    const Vector covariances = spectrum.autocovariances();
    const Index size = white.size();
    const double penalty = std::log(double(size)) * covariances[0];
    std::pair<double, Index> smooth{0, 0}, sharp{0, 0};
    for (Index trial = 2; 3 * trial <= size + 1; ++trial) {
      double waves = 0, products = covariances[0];
      for (Index k = 1; k <= std::min((trial - 1) / 2, max_smooth_harmonics); ++k) {
        waves += 2 * (spectrum.power(double(k) / double(trial)) - penalty);
        smooth = std::max(smooth, {waves, trial});
      }
      for (Index lag = trial; lag < size; lag += trial) products += 2 * covariances[lag];
      sharp = std::max(sharp, {double(trial) * products - double(trial - 1) * penalty, trial});
    }
    enter(smooth.second), enter(sharp.second);
    for (Index step = period * period / size + 1; period && step; step /= 2)
      while (enter(period - step) || enter(period + step)) {
      }
    for (const Index trial : calendar_periods) enter(trial);
  }
};

// Whether the wave of this period stands far above both the slower and the faster ones near it.
inline bool is_peak(Values white, Index period) {
  const double frequency = 1 / double(period), bin = 1 / double(white.size());
  const Index count = std::min(white.size() / period * 2 / 3, max_neighbours);
  // The wave is taken out, or it would leak into its neighbours.
  Vector rest = white;
  Season{Harmonics(period).part(PhaseMeans(white, period).means, 1)}.add_to(rest, 0, -1);
  const Spectrum spectrum(rest);
  Vector slower(count), faster(count);
  for (Index k = 0; k < count; ++k) {
    slower[k] = spectrum.power(frequency - double(k + 1) * bin);
    faster[k] = spectrum.power(frequency + double(k + 1) * bin);
  }
  const double ratio = (peak_ratio + peak_ratio_growth * std::log(frequency / bin)) *
                       (1 + unsure_neighbours / double(count));
  return count &&
         (white - rest).squaredNorm() / 2 > ratio * std::max(median(slower), median(faster));
}

inline bool is_new_cycle(Values white, Index period, const std::vector<Index>& known) {
  const auto is_near = [&](Index other) {
    return double(std::abs(other - period)) < max_wander * double(period);
  };
  const bool likely = period > long_period || (known.empty() && prior(period));
  return likely && std::ranges::none_of(known, is_near) && is_peak(white, period);
}

// The period of a slow wave beyond `max_searched_period`, or 0.
inline Index slow_period(Values series, const std::vector<Index>& known) {
  const Vector x = detrended(series), white = detrended(differences(x, slow_lag));
  if (deviation(x) < negligible) return 0;
  Contest contest{white};
  contest.screen();
  const Index period = contest.period;
  return period > max_searched_period && is_new_cycle(white, period, known) ? period : 0;
}

// The period with three cycles that stands out most in the spectrum, or 0 if it does not clear the
// `margin`. With `screens`, it is one beyond `max_searched_period`.
inline Index strongest_period(Values series, const std::vector<Index>& known, double margin,
                              bool screens) {
  const Vector x = detrended(series);
  if (x.size() < 3 * short_memory || deviation(x) < negligible) return 0;
  Vector white = x.tail(x.size() - 1) - std::max(autocorrelation(x, 1), 0.0) * x.head(x.size() - 1);
  white.array() -= white.mean();
  Contest contest{white};
  screens ? contest.screen() : contest.search();
  Index period = contest.period;
  if (period <= (screens ? max_searched_period : 0)) return 0;

  // If most of a week of hours is the daily cycle, the day is taken first.
  const PeriodScore whole = contest.score;
  PeriodScore best;
  for (Index part = 2, length = period; part < length; ++part) {
    if (length % part) continue;
    const PeriodScore score(white, part);
    const double share = is_inner_season(part, length) ? 0.5 : whole_season_share;
    if (score.explained > share * whole.explained && score.gain > best.gain)
      best = score, period = part;
  }
  if (!best.terms) best = whole;

  if (is_new_cycle(white, period, known)) return period;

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

// The shortest period at which a series all but repeats itself, or 0. One cycle must foretell
// the next better than a short autoregression does, which follows a smooth wave of any period.
inline Index repeating_period(Values series) {
  if (series.size() < min_repeating_rows) return 0;
  if ((series.array() > series.minCoeff()).count() < min_repeating_events) return 0;
  const Vector x = detrended(series);
  const double spread = deviation(x);
  if (spread < negligible) return 0;
  const double limit = std::min(max_repeating_change * spread, std::sqrt(short_memory_error(x)));
  const auto change = [&](Index period, Index rows) {
    return deviation(differences(x.head(std::min(period + rows, x.size())), period));
  };
  // Less its trend, a single step halfway looks like two cycles. But those hold nothing to repeat.
  const auto has_pattern = [&](Index period) {
    const double own = deviation(series.head(x.size() - period));
    return change(period, x.size()) + negligible < max_repeating_change * own;
  };
  for (Index period = 2; 2 * period <= x.size(); ++period)
    if (change(period, first_compared_rows) < 2 * limit && change(period, x.size()) < limit &&
        has_pattern(period))
      return period;
  return 0;
}

// Whether a very long season has neither fine detail nor a peak, so that a drift could fake it.
inline bool is_drift(Values x, Index period, const std::vector<Index>& known) {
  if (period <= max_searched_period || 2 * period > x.size()) return false;
  return evidence_of_detail(x, period, known) < week_evidence &&
         !is_peak(detrended(differences(x, slow_lag)), period);
}

// Keeps those of the `suggested` periods that x bears out, then searches the spectrum of the rest.
inline std::vector<Index> search_periods(Vector x, const std::vector<Index>& suggested) {
  const auto latest = [&](Index rows) { return x.tail(std::min(x.size(), rows)); };
  const Vector original = latest(usual_window);
  std::vector<Index> periods;
  const auto keep = [&](const Season& season, Index rows) {
    season.add_to(x, std::min<Index>(rows - x.size(), 0), -1);
    periods.push_back(season.period());
  };
  const auto keep_if_evident = [&](Index period, double evidence) {
    if (2 * period > x.size() || std::ranges::count(periods, period)) return;
    const auto rows = latest(window_for({period}));
    const Season season = Season::fit(rows, period);
    if (season.evidence > evidence ||
        (period > long_period && evidence_of_detail(rows, period, periods) > detail_evidence))
      keep(season, rows.size());
  };
  for (const Index period : suggested)
    keep_if_evident(period, period > long_period ? long_suggested_evidence : suggested_evidence);
  if (!periods.empty() && x.size() < min_rows_for_more_seasons) return periods;

  const bool any_suggested = !periods.empty();
  while (std::ssize(periods) + 1 < max_seasons) {
    const bool doubtful = !periods.empty() || x.size() < few_searched_rows;
    const double margin = doubtful ? 2 * search_margin : search_margin;
    const bool screens = x.size() > 3 * max_searched_period;
    const Vector rest = screens ? without_phase_means(x, periods) : Vector();
    Index period = screens ? strongest_period(rest, periods, margin, true) : 0;
    if (!period) period = strongest_period(latest(max_searched_rows), periods, margin, false);
    if (!period && screens) period = slow_period(rest, periods);
    const Index rows = period > max_searched_period ? x.size() : max_searched_rows;
    if (!period || std::ranges::count(periods, period)) break;
    keep(Season::fit(latest(rows), period), rows);
    // A day of hours, or of their parts, suggests a week.
    if (period % 24 == 0 && period % 7 && !is_drift(x, 7 * period, periods))
      keep_if_evident(7 * period, week_evidence);
  }
  if (const Index period = any_suggested ? 0 : repeating_period(original)) {
    const auto change = [&](Index lag) { return deviation(differences(original, lag)); };
    const auto is_worse = [&](Index other) {
      return other < original.size() &&
             change(period) + negligible < max_repeating_change * change(other);
    };
    if (std::ranges::all_of(periods, is_worse)) {
      std::erase_if(periods, [&](Index part) { return !is_inner_season(part, period); });
      if (std::ssize(periods) < max_seasons) periods.push_back(period);
    }
  }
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
  const Series rows = all.tail(std::max(window_for(periods), max_screened_rows));
  if (rows.size() < min_rows || is_constant(rows.y)) return {};
  const auto search = [&](Values y) {
    Vector x = Scale::fit(y, false).apply(y);
    const Regressors regressors = Regressors::fit(x, rows.exog, 0);
    x -= regressors.standardize(rows.exog).lazyProduct(regressors.effects);
    return detail::search_periods(std::move(x), periods);
  };
  const std::vector<Index> found = search(rows.y);
  // A season that is still hidden looks like wandering, so the filter must not be patient.
  const Vector y = Cleaned(rows, found.empty() ? periods : found, false, false).y;
  if (is_constant(y)) return {};
  const bool shaken =
      Scale::fit(y, false).spread < max_cleaned_deviation * Scale::fit(rows.y, false).spread ||
      differences(y).stableNorm() < max_cleaned_deviation * differences(rows.y).stableNorm();
  return shaken ? search(y) : found;
}

}  // namespace echocast::automatic
