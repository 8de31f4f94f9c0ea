// The errors of a blend's forecasts from rolling origins in the later training rows.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "echocast/auto/hybrid.hpp"

namespace echocast::automatic {

// The origins lie in the last third of the rows, or in this many if that is more, but leave half
// the rows before them. They do not depend on the horizon, so one run serves all shorter ones.
inline constexpr Index span_parts = 3, wanted_span = 100;
// They leave an autoregression some rows to learn from, or its errors make the bounds absurd.
inline constexpr Index min_learning_rows = 4;
// They also leave two cycles of a season, unless under a sixth of the rows would remain.
inline constexpr Index min_span_parts = 6;
// These bound the cost. More origins in few rows would only repeat each other.
inline constexpr Index few_origins = 24, many_origins = 60, rows_for_many_origins = 400;
// The parameters are estimated again this many times, so that every error is out of sample.
inline constexpr Index refit_count = 3;
// Forecasts from fewer rows take less time than the start of a thread.
inline constexpr Index min_threaded_rows = 64;

// Reservoirs take most of the time. Their errors are much like those of the linear autoregression
// on the same inputs if it has at least this share of their weight.
inline constexpr double min_stand_in_weight = 0.25;

// The blend with the weight of reservoirs given to their linear twins, where those can stand in.
inline Blend with_stand_ins(Blend blend) {
  for (Member& member : blend.members)
    for (Member& twin : blend.members)
      if (member.has_reservoirs() && !twin.smooths() && !twin.has_reservoirs() &&
          twin.adjustment == member.adjustment &&
          twin.autoregression->difference == member.autoregression->difference &&
          twin.weight >= min_stand_in_weight * member.weight)
        twin.weight += std::exchange(member.weight, 0);
  std::erase_if(blend.members,
                [](const Member& member) { return member.has_reservoirs() && !member.weight; });
  return blend;
}

struct RollingErrors {
  // On the model's scale, with one row an origin and one column a step. Floats halve the cache.
  using Table = Eigen::MatrixXf;

  Index span;                  // the number of rows in which the origins lie
  Index max_steps;             // no later step is measured
  std::vector<Index> origins;  // the first row of each forecast, rising
  Table errors;                // truth minus forecast, and NaN past the last row
  Table departures;            // of the direct forecast, for the hybrid strategy

  // Whole packs of steps, so that a step is rounded alike whatever the horizon.
  Index steps_for(Index horizon) const { return std::min(round_up(horizon, lanes), max_steps); }

  bool was_run_on(Series window) const {
    return origins.empty() ||
           (origins[0] > window.start && origins[0] + span == window.start + window.size());
  }

  // `rows` are the blend's window, as `cleaned` has them.
  RollingErrors(const Blend& blend, Series rows, const Cleaned& cleaned, Index horizon, bool hybrid,
                const Draws& draws, Team& team) {
    const Index size = rows.size();
    const Index learning_rows = size >= min_autoregression_rows ? min_learning_rows : 0;
    Index before = std::max(blend.rows_needed() + learning_rows, size / 2);
    for (const Season& season : blend.seasons)
      if (2 * season.period() + size / min_span_parts <= size)
        before = std::max(before, 2 * season.period());
    span = std::min(size - before, std::max(wanted_span, size / span_parts));
    const Index count =
        std::clamp<Index>(span, 0, size < rows_for_many_origins ? few_origins : many_origins);
    // An uneven offset keeps the origins from all falling on one phase of a season.
    for (Index k = 0; k < count; ++k)
      origins.push_back(rows.start + size - span + k * span / count + k * k % (span / count));
    // A third of the origins reach the last step that is measured.
    max_steps = std::max<Index>(2 * span / 3, 1);
    const Index reach = steps_for(horizon);
    errors.setConstant(count, reach, NAN), departures.setZero(hybrid ? count : 0, reach);

    const Index per_refit = ceil_div(count, refit_count);
    std::vector<Blend> refits;
    std::vector<Direct> directs;
    for (Index k = 0; k < count; k += per_refit) {
      const Series past = rows.head(origins[k] - rows.start);
      Blend& refit = refits.emplace_back(with_stand_ins(blend));
      refit.fit_pattern(past);
      refit.fit_members(past, draws, team);
      if (hybrid) directs.emplace_back(refit, refit.decompose(past).adjusted, reach);
    }
    const auto measure = [&](Index k) {
      const Index origin = origins[k] - rows.start, steps = std::min(reach, rows.size() - origin);
      const Blend& refit = refits[k / per_refit];
      const Decomposition parts = refit.decompose(rows.head(origin), steps);
      const Vector path = blend.scale.apply(refit.forecast(parts, draws));
      const Vector truth = cleaned.met_from(origin, steps, cleaned.shocks.expected);
      errors.row(k).head(steps) = (blend.scale.apply(truth) - path).cast<float>();
      if (hybrid)
        departures.row(k).head(steps) =
            directs[k / per_refit].departures(parts, path).cast<float>();
    };
    team.for_each(count, measure, size < min_threaded_rows);
  }
};

// The rolling errors of a panel's blends, each measured when first needed. Threads may share it.
class Calibrations {
 public:
  using Entry = std::shared_ptr<const RollingErrors>;

  // Those of blend `number`, from `measure()` unless they are known as far as `horizon`.
  Entry get(Index number, Index horizon, bool hybrid, const auto& measure) {
    const auto serves = [&](const Entry& known) {
      return known && known->errors.cols() >= known->steps_for(horizon) &&
             (!hybrid || known->departures.rows() == known->errors.rows());
    };
    std::unique_lock lock(mutex_);
    if (const Entry known = entries_[number]; serves(known)) return known;
    lock.unlock();
    const Entry fresh = std::make_shared<const RollingErrors>(measure());
    lock.lock();
    ++runs_;
    if (!serves(entries_[number])) entries_[number] = fresh;
    return fresh;
  }

  Index runs() const { return runs_; }

 private:
  std::mutex mutex_;
  std::unordered_map<Index, Entry> entries_;
  std::atomic<Index> runs_ = 0;
};

}  // namespace echocast::automatic
