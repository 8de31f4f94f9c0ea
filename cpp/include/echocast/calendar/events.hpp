// Finds the days of the month and the dates on which a series leaves its usual level.
#pragma once

#include <bitset>

#include "echocast/calendar/days.hpp"

namespace echocast::calendar {

// A score is a day's error in units of its noise. Beyond this it is extreme, and counts no further.
inline constexpr double extreme = 2.5;
// The chance, for each family of events and each test, of finding an event in noise.
inline constexpr double false_rate = 0.001;

class EventSearch {
 public:
  EventSearch(const Days& days, bool never_negative)
      : days_(days), never_negative_(never_negative), members_(days.size() * 4) {
    std::vector<std::array<int, 4>> events(days.size());
    for (Index d = 0; d < days.size(); ++d)
      for (const int event : events[d] = events_on(days.times[d])) ++starts_[event];
    for (int event = 0; event <= no_event; ++event) starts_[event + 1] += starts_[event];
    for (Index d = days.size() - 1; d >= 0; --d)
      for (const int event : events[d]) members_[--starts_[event]] = d;
    usual_swings_ = days.swings.isZero(0) ? days.swings : days.usual(days.swings);
  }

  // The values with long closures bridged, which `Days::usual` would take for shifts of level.
  // A closure is a deep fall that ends within a quarter, and comes on the same dates every year.
  Vector bridged() const {
    constexpr double deep = 0.4;  // as a share of the three weeks before
    constexpr Index min_weeks = 3, max_weeks = 13;
    const Vector& x = days_.values;
    const Index week = days_.week;
    Vector filled = x, result = x;
    for (Index d = 3 * week; never_negative_ && d < x.size(); ++d) {
      const auto [low, high] = std::minmax(filled[d - week], filled[d - 2 * week]);
      const double level = std::clamp(filled[d - 3 * week], low, high);  // their median
      Index weeks = 0;
      while (weeks <= max_weeks && d + weeks * week < x.size() &&
             x[d + weeks * week] < deep * level)
        ++weeks;
      if (min_weeks <= weeks && weeks <= max_weeks)
        filled(Eigen::seqN(d, weeks, week)).setConstant(level);
    }
    for (int event = first_date; event < event_count; ++event) {
      const Members own = days_of(event);
      const Index falls = (filled(own).array() > x(own).array()).count();
      if (falls > 1 && 2 * falls > own.size()) result(own) = filled(own);
    }
    return result;
  }

  // The events that the days bear out, beside what was `expected` of each; that takes them in.
  EventEffects find(Vector& expected, const Vector& noise) const {
    EventEffects effects;
    Vector monthly = expected;
    if (add_family(0, first_date, monthly, noise, effects)) {
      if (follows_months(expected, monthly))
        expected = monthly;
      else
        effects = {};
    }
    add_family(first_date, event_count, expected, noise, effects);
    return effects;
  }

 private:
  using Members = Eigen::Map<const Eigen::Matrix<Index, Eigen::Dynamic, 1>>;
  using Chosen = std::bitset<event_count>;

  const Days& days_;
  bool never_negative_;
  std::array<Index, no_event + 2> starts_{};
  std::vector<Index> members_;  // the days of each event in turn
  Vector usual_swings_;

  Members days_of(int event) const {
    return {members_.data() + starts_[event], starts_[event + 1] - starts_[event]};
  }

  static Vector clipped(const Vector& scores) {
    return scores.cwiseMax(-extreme).cwiseMin(extreme);
  }

  // For each event, the mean of its days' clipped scores, in standard errors.
  Vector strengths(int from, int to, const Vector& scores) const {
    Vector x = clipped(scores), result = Vector::Zero(event_count);
    x.array() -= x.mean();
    const double variance = x.squaredNorm() / double(x.size()) + rounding;
    for (int event = from; event < to; ++event)
      if (const Members own = days_of(event); own.size() > 1)
        result[event] = x(own).sum() / std::sqrt(variance * double(own.size()));
    return result;
  }

  // An event is significant if its days lean one way, which takes many of them. Or else most of
  // them are so extreme that ordinary days seldom are, which assumes nothing about the noise.
  Chosen significant(int from, int to, const Vector& scores) const {
    const double level = false_rate / (2 * (to - from));
    const Vector strength = strengths(from, to, scores);
    Chosen chosen;
    std::vector<int> candidates;
    Vector ordinary = scores;
    for (int event = from; event < to; ++event) {
      const Members own = days_of(event);
      const double sign = std::copysign(1, strength[event]);
      const auto most_pass = [&](double limit) {
        return 2 * (sign * scores(own).array() > limit).count() > std::max<Index>(own.size(), 2);
      };
      if (!most_pass(0)) continue;
      chosen[event] = std::erfc(sign * strength[event] / std::numbers::sqrt2) / 2 < level;
      if (most_pass(extreme)) candidates.push_back(event);
      if (chosen[event] || (own.size() > 1 && (sign * scores(own)).minCoeff() > extreme))
        ordinary(own).setZero();
    }
    for (const int event : candidates) {
      const double sign = std::copysign(1, strength[event]);
      Vector own = sign * scores(days_of(event)), others = sign * ordinary;
      others(days_of(event)).setZero();
      std::sort(own.begin(), own.end(), less_with_nan_last);
      double ways = 1;  // to choose the days that miss
      for (Index misses = 0; 2 * misses < own.size() && !chosen[event]; ++misses) {
        const Index hits = own.size() - misses;
        // An extreme that stands clear of all others is rarer than one that just tops them.
        const double unseen = own[misses] > 2 * others.maxCoeff() ? 0.25 : 1;
        const double share =
            (double((others.array() >= own[misses]).count()) + unseen) / double(others.size());
        chosen[event] = own[misses] > extreme && ways * std::pow(share, hits) < level;
        ways *= double(hits) / double(misses + 1);
      }
    }
    return chosen;
  }

  // The scores of the week around each day, which show a run of days too weak to stand alone.
  Vector run_scores(const Vector& scores) const {
    const Vector x = clipped(scores);
    const Index count = x.size() - days_.week + 1;
    Vector sums = Vector::Zero(x.size());
    auto whole = sums.segment(days_.week / 2, count);
    for (Index i = 0; i < days_.week; ++i) whole += x.segment(i, count);
    whole.array() -= whole.mean();
    return sums / std::max(robust_deviation(whole), std::sqrt(double(days_.week)));
  }

  // Adds the events numbered `from` up to `to`. Returns whether there are any.
  bool add_family(int from, int to, Vector& expected, const Vector& noise,
                  EventEffects& effects) const {
    constexpr double supported = 2.5;  // the strength that is enough next to a significant event
    const auto scores_now = [&] { return Vector((days_.values - expected).cwiseQuotient(noise)); };
    const Vector scores = scores_now();
    const Chosen seeds = significant(from, to, scores) | significant(from, to, run_scores(scores));
    if (seeds.none()) return false;

    const Vector strength = strengths(from, to, scores);
    std::vector<int> events;
    Chosen taken;
    for (int seed = from; seed < to; ++seed)
      for (const int way : {1, to - from - 1})
        for (int event = seed; seeds[seed] && (event == seed || !taken[event]);
             event = from + (event - from + way) % (to - from)) {
          if (strength[event] * std::copysign(1, strength[seed]) < supported / 2) break;
          if (!taken[event]) events.push_back(event);
          taken[event] = true;
        }

    // Events overlap, as the 31st and the last day do. The stronger one has the first claim.
    std::ranges::stable_sort(events, {}, [&](int event) { return -std::abs(strength[event]); });
    bool any = false;
    for (const int event : events) {
      const Members own = days_of(event);
      const Vector errors = days_.values(own) - expected(own);
      const double sum = clipped(errors.cwiseQuotient(noise(own))).sum();
      if (std::abs(sum) < supported * std::sqrt(double(own.size()))) continue;
      const Effect effect = effects[event] = measure(own, expected(own), noise(own));
      expected(own) = expected(own).array() * effect.factor + effect.offset;
      any |= effect.exists();
    }
    return any;
  }

  // The effect on these days: a sum or, if that fits better, a share of what was expected.
  Effect measure(Members own, const Vector& expected, const Vector& noise) const {
    const Vector errors = (days_.values(own) - expected).cwiseQuotient(noise);
    const auto misfit = [&](Effect effect) {
      const auto values = days_.values(own).array() - expected.array() * effect.factor;
      const auto swings = days_.swings(own) - usual_swings_(own) * effect.factor;
      return (((values - effect.offset).abs() + swings.array().abs()) / noise.array()).sum();
    };
    const Effect sum{1, slope(errors, noise.cwiseInverse())};
    if (!never_negative_) return sum;
    const Effect share{std::max(1 + slope(errors, expected.cwiseQuotient(noise)), 0.0), 0};
    // A fall is nearly always a share, which also cannot take a low day below zero.
    const double allowance = sum.offset < 0 ? extreme * std::sqrt(double(own.size())) : 0;
    return misfit(share) < misfit(sum) + allowance ? share : sum;
  }

  // The robust slope of y on x, shrunk by its standard error; 0 if the latest days have dropped it.
  static double slope(const Vector& all_y, const Vector& all_x) {
    constexpr double telling = 0.05;  // of the largest x; below it the day is closed anyway
    std::vector<Index> used;
    const double least = std::max(telling * all_x.maxCoeff(), 0.0);
    for (Index i = 0; i < all_x.size(); ++i)
      if (all_x[i] > least) used.push_back(i);
    const Index count = std::ssize(used);
    if (count < 2) return 0;
    const Vector x = all_x(used), y = all_y(used), ratios = y.cwiseQuotient(x);

    const double start = median(ratios);
    const double limit = extreme * std::max(robust_deviation(y - start * x), 1.0);
    const Vector errors = (y - start * x).cwiseMax(-limit).cwiseMin(limit);
    const double step = x.dot(errors) / x.squaredNorm(), size = start + step;
    const double variance = (errors - step * x).squaredNorm() / double(count - 1) / x.squaredNorm();
    if (size * size <= variance) return 0;
    constexpr double lasting = 0.25;  // of the effect, in the latest quarter of its days
    if (median(ratios.tail(std::max<Index>(count / 4, 2))) / size < lasting) return 0;
    return size - variance / size;
  }

  // A season of 30 days, or of 10, keeps step with the months for a while. Whether the months
  // account for more of the errors than any such season does.
  bool follows_months(const Vector& expected, const Vector& monthly) const {
    const Vector errors = days_.values - expected;
    const double gain = errors.squaredNorm() - (days_.values - monthly).squaredNorm();
    for (Index period = 29; period <= 32; ++period) {
      Vector sums = Vector::Zero(period), counts = Vector::Constant(period, rounding);
      for (Index d = 0; d < days_.size(); ++d) {
        const Index phase = Index(days_.times[d] - std::floor(days_.times[0])) % period;
        sums[phase] += errors[d], ++counts[phase];
      }
      // Each mean soaks up some noise; three times as much is allowed for.
      const double soaked = 3 * errors.squaredNorm() * double(period) / double(days_.size());
      if (sums.cwiseAbs2().cwiseQuotient(counts).sum() - soaked > std::max(gain, 0.0)) return false;
    }
    return true;
  }
};

}  // namespace echocast::calendar
