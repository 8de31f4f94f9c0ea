// The calendar's effects on one channel, and how they are taken out of rows and put back.
#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <numbers>

#include "echocast/support/types.hpp"

namespace echocast::calendar {

// Times are what local clocks show, in days since 1970.
using Times = Eigen::Map<const Vector>;

inline constexpr double year = 365.2425;
inline constexpr Index max_harmonics = 12;  // finer detail than a month is left to the dates
using Harmonics = Eigen::Matrix<double, 1, 2 * max_harmonics>;

// The cosine and the sine of each multiple of the year's angle.
inline Harmonics harmonics_at(double time) {
  const double angle = 2 * std::numbers::pi * time / year;
  Harmonics waves;
  waves[0] = std::cos(angle), waves[1] = std::sin(angle);
  for (Index k = 2; k < waves.size(); k += 2) {
    waves[k] = waves[k - 2] * waves[0] - waves[k - 1] * waves[1];
    waves[k + 1] = waves[k - 1] * waves[0] + waves[k - 2] * waves[1];
  }
  return waves;
}

// What becomes of the value that a row would have on an ordinary day.
struct Effect {
  double factor = 1, offset = 0;

  bool exists() const { return factor != 1 || offset != 0; }
  double on(double value) const { return value * factor + offset; }
  double off(double value) const { return (value - offset) / factor; }
  Effect then(Effect next) const { return {factor * next.factor, next.on(offset)}; }
};

struct Cycle {
  Harmonics weights = Harmonics::Zero();
  bool multiplies = false;

  bool exists() const { return !weights.isZero(0); }
  Effect at(double time) const {
    if (!exists()) return {};
    const double height = weights.dot(harmonics_at(time));
    return multiplies ? Effect{std::exp(height), 0} : Effect{1, height};
  }
};

// An event is a rule that picks days. They are numbered: the last three days of a month, its days
// 1 to 31, its first and last business days, and then the dates of a leap year.
inline constexpr int first_of_month = 3, first_business_day = 34, last_business_day = 35;
inline constexpr int first_date = 36, event_count = first_date + 366, no_event = event_count;
using EventEffects = std::array<Effect, event_count + 1>;

// The events that fall on a day, in the order in which their effects apply.
inline std::array<int, 4> events_on(double time) {
  namespace chrono = std::chrono;
  constexpr double era = 400 * year;  // dates and weekdays repeat, and `chrono` has few years
  const chrono::sys_days day{chrono::days{int(std::fmod(std::floor(time), std::round(era)))}};
  const chrono::year_month_day date{day};
  const int number = int(unsigned(date.day()));
  const int left = int(unsigned((date.year() / date.month() / chrono::last).day())) - number;
  const unsigned weekday = chrono::weekday{day}.iso_encoding();
  const bool opens = weekday <= 5 && number <= (weekday == 1 ? 3 : 1);
  const bool closes = weekday <= 5 && left <= (weekday == 5 ? 2 : 0);
  constexpr int days_before[] = {0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335};
  return {first_of_month + number - 1, left < first_of_month ? first_of_month - 1 - left : no_event,
          opens ? first_business_day : (closes ? last_business_day : no_event),
          first_date + days_before[unsigned(date.month()) - 1] + number - 1};
}

struct Effects {
  Cycle cycle;
  EventEffects events;

  Effect of_day(double time) const {
    Effect all;
    for (const int event : events_on(time)) all = all.then(events[event]);
    return all;
  }

  Vector restore(Times times, Vector y) const {
    for (Index t = 0; t < y.size(); ++t) y[t] = of_day(times[t]).on(cycle.at(times[t]).on(y[t]));
    return y;
  }

  // `before` is the adjusted week that precedes y, with NaN where it is not known.
  //
  // Dividing by a small factor would magnify the noise, and a closed day says nothing of the level.
  // So such a row is made up, in part or in whole, from the same time in another week.
  Vector remove(Times times, const Vector& y, const Vector& before) const {
    constexpr double trusted_factor = 0.5;
    const Index rows = y.size(), week = before.size();
    Vector adjusted(rows), trust(rows);
    for (Index t = 0; t < rows; ++t) {
      const Effect day = of_day(times[t]);
      trust[t] = std::min(day.factor / trusted_factor, 1.0);
      adjusted[t] = cycle.at(times[t]).off(trust[t] > 0 ? day.off(y[t]) : y[t]);
    }
    for (Index t = 0; t < rows; ++t) {
      if (trust[t] == 1) continue;
      double other = t < week ? before[t] : adjusted[t - week];
      for (Index later = t + week; std::isnan(other) && later < rows; later += week)
        if (trust[later] == 1) other = adjusted[later];
      if (std::isnan(other)) other = adjusted[t > 0 && trust[t] == 0 ? t - 1 : t];
      adjusted[t] = std::lerp(other, adjusted[t], trust[t]);
    }
    return adjusted;
  }
};

}  // namespace echocast::calendar
