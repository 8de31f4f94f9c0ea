// Estimates the calendar's effects on one channel.
#pragma once

#include "echocast/calendar/cycle.hpp"
#include "echocast/calendar/events.hpp"

namespace echocast::calendar {

// Events, regressors and the yearly cycle are each estimated with the others taken out, in turns.
inline Effects fit_days(const Days& days, bool never_negative) {
  constexpr int rounds = 3;
  const EventSearch search(days, never_negative);
  Effects effects;
  Vector ordinary = search.bridged(), expected, noise;  // both as they would be with no events
  for (int round = 0; round < rounds; ++round) {
    const Vector explained = days.explained(ordinary);
    const bool had_events = std::ranges::any_of(effects.events, &Effect::exists);
    // Events go first, or the cycle would bend to a run of them.
    if (round > 0) {
      constexpr double spike = 4;  // in deviations
      const Vector errors = ordinary - expected;
      const Vector limit = spike * noise.cwiseMax(errors.norm() / std::sqrt(double(days.size())));
      const Vector calm = expected + errors.cwiseMin(limit).cwiseMax(-limit);
      effects.cycle = CycleSearch(days, calm - explained).best();
      if (!had_events && !effects.cycle.exists()) break;
    }
    std::vector<Effect> yearly(days.size());
    Vector level = ordinary - explained;
    for (Index d = 0; d < days.size(); ++d)
      level[d] = (yearly[d] = effects.cycle.at(days.times[d])).off(level[d]);
    expected = days.usual(level);
    for (Index d = 0; d < days.size(); ++d) expected[d] = yearly[d].on(expected[d]) + explained[d];

    noise = days.noise(ordinary - expected);
    Vector with_events = expected;
    effects.events = search.find(with_events, noise);
    ordinary = days.values - (with_events - expected);
    if (round > 0 && !had_events && std::ranges::none_of(effects.events, &Effect::exists)) break;
  }
  return effects;
}

// `daily` says whether the rows are at most a day apart, closed weekdays aside.
inline Effects fit(Times times, const Vector& y, ConstView exog, bool daily) {
  if (!y.size() || times[y.size() - 1] - times[0] < min_days) return {};
  const double unit = y.cwiseAbs().maxCoeff();
  if (!(y.maxCoeff() - y.minCoeff() > rounding * unit)) return {};
  Days days = Days::of(times, y / unit, exog);
  if (!daily) days.week = 1;
  constexpr Index min_weeks = 16;
  if (days.week < 1 || days.size() < min_weeks * days.week) return {};

  Effects effects;
  if (daily)
    effects = fit_days(days, y.minCoeff() >= 0);
  else
    effects.cycle = CycleSearch(days, days.values - days.explained(days.values)).best();
  if (!effects.cycle.multiplies) effects.cycle.weights *= unit;
  for (Effect& effect : effects.events) effect.offset *= unit;
  return effects;
}

}  // namespace echocast::calendar
