// Finds the season lengths of a series.
#pragma once

#include "echocast/auto/gcv.hpp"
#include "echocast/auto/seasons.hpp"

namespace echocast::automatic {

inline constexpr Index max_seasons = 4;

namespace detail {

// What the best Fourier series of this period adds to the log-likelihood of x, taken as white
// noise, less the penalty of the Bayesian information criterion.
struct Gain {
  double net = 0, explained = 0;
  Index terms = 0;

  Gain() = default;
  Gain(Values x, Index period) {
    const double rows = double(x.size()), total = x.squaredNorm();
    const PhaseMeans fold(x, period);
    const auto consider = [&](double power, Index count) {
      const double share = std::min(power * fold.cycles / total, 1 - 1e-12);
      const double gain = -rows * std::log1p(-share) - double(count) * std::log(rows);
      if (gain > net) net = gain, explained = share, terms = count;
    };
    const Harmonics harmonics(period);
    double power = 0;
    for (Index k = 1; k <= std::min<Index>((period - 1) / 2, 6); ++k)
      consider(power += harmonics.part(fold.means, k).squaredNorm(), 2 * k);
    consider((x.squaredNorm() - fold.residuals(x).squaredNorm()) / fold.cycles, period - 1);
  }
};

// The one-step error of an autoregression on four lags.
inline double short_memory_error(Values x) {
  constexpr Index order = 4;
  const Index count = x.size() - order;
  const TileBuffer samples(order + 1, count);
  for (Index i = 0; i <= order; ++i) samples.matrix().row(i) = x.segment(i, count);
  return ridge_by_gcv(samples, Vector::Ones(order)).error + 1e-24;
}

inline Vector detrended(Values x) {
  return x.array() - x.mean() - slope(x) * centred_time(x.size()).array();
}

// Twice the log of the odds in favour of a length that calendars make.
inline double prior(Index period) {
  constexpr Index usual[] = {4, 7, 12, 24, 48, 52, 96, 168, 336, 365};
  return 10 * double(std::ranges::count(usual, period));
}

// The period that stands out most in the spectrum, or 0 if its gain does not clear `doubt`.
inline Index strongest_period(Values series, double doubt) {
  const Vector x = detrended(series);
  if (x.size() < 12 || deviation(x) < 1e-9) return 0;
  Vector white = x.tail(x.size() - 1) - std::max(autocorrelation(x, 1), 0.0) * x.head(x.size() - 1);
  white.array() -= white.mean();
  Index period = 0;
  Gain best;
  for (Index trial = 2; trial <= std::min<Index>(x.size() / 3, 400); ++trial)
    if (const Gain gain(white, trial);
        gain.net + prior(trial) > best.net + prior(period) && gain.terms)
      best = gain, period = trial;
  if (!period) return 0;

  // A week of hours holds the daily cycle as well, which is a season of its own.
  const Gain whole = best;
  best = {};
  for (Index part = 4, length = period; 5 * part <= length; ++part)
    if (const Gain gain = length % part ? Gain() : Gain(white, part);
        gain.explained > whole.explained / 2 && gain.net > best.net)
      best = gain, period = part;
  if (!best.terms) best = whole;

  // Short memory alone makes broad peaks. A season must still help once that is allowed for.
  Vector rest = series;
  Season::fit(series, period).add_to(rest, 0, -1);
  const double rows = double(x.size());
  const double spare = rows - 4 - double(best.terms);
  const double gain = spare * std::log(short_memory_error(x) / short_memory_error(detrended(rest)));
  const bool exact = deviation(detrended(rest)) < 0.02 * deviation(x);
  const double free = double(std::min<Index>(period - 1, 400));
  return exact || gain > std::max(double(best.terms) * std::log(rows), free) + doubt - prior(period)
             ? period
             : 0;
}

// The shortest period at which a short series all but repeats itself, or 0. Two cycles are too few
// for the spectrum, but enough if one foretells the next far better than a line does, and better
// than a short autoregression, which follows a smooth wave of any period.
inline Index repeating_period(Values series) {
  if (series.size() < 14 || series.size() >= 200) return 0;
  // A few rare events are often evenly spaced by chance.
  if ((series.array() > series.minCoeff()).count() < 6) return 0;
  const Vector x = detrended(series);
  const double spread = deviation(x);
  if (spread < 1e-9) return 0;
  for (Index period = 2; 2 * period <= x.size(); ++period)
    if (const double change = deviation(differences(x, period));
        change < spread / 4 && square(change) < short_memory_error(x))
      return period;
  return 0;
}

}  // namespace detail

// Keeps those of the `suggested` periods that the data bear out, then searches the spectrum of
// what is left. The result is in rising order.
inline std::vector<Index> find_periods(Vector x, const std::vector<Index>& suggested) {
  std::vector<Index> periods;
  const auto keep = [&](const Season& season) {
    season.add_to(x, 0, -1);
    periods.push_back(season.period());
  };
  const auto keep_if_plain = [&](Index period, double evidence) {
    if (2 * period > x.size() || std::ranges::count(periods, period)) return;
    if (const Season season = Season::fit(x, period); season.evidence > evidence) keep(season);
  };
  for (const Index period : suggested) keep_if_plain(period, period > 60 ? 3 : 1);
  if (!periods.empty() && x.size() < 700) return periods;
  x = x.tail(std::min<Index>(x.size(), 4000)).eval();
  while (std::ssize(periods) + 1 < max_seasons) {
    const Index period = detail::strongest_period(x, periods.empty() && x.size() >= 30 ? 11 : 22);
    if (!period || std::ranges::count(periods, period)) break;
    keep(Season::fit(x, period));
    // A day of hours, or of their parts, suggests a week.
    if (period % 24 == 0 && period % 7) keep_if_plain(7 * period, 4);
  }
  if (const Index period = periods.empty() ? detail::repeating_period(x) : 0) return {period};
  // Periods 4 and 6 beside 12 are only its harmonics.
  const auto found = periods;
  std::erase_if(periods, [&](Index part) {
    return std::ranges::any_of(found, [&](Index whole) {
      return whole > part && whole % part == 0 && (whole < 5 * part || part < 4);
    });
  });
  std::ranges::sort(periods);
  return periods;
}

}  // namespace echocast::automatic
