// The model of one series: a scale, regressors, seasons, and a weighted set of members.
#pragma once

#include <numeric>
#include <optional>

#include "echocast/auto/autoregression.hpp"
#include "echocast/auto/scale.hpp"
#include "echocast/auto/seasons.hpp"
#include "echocast/auto/smoothing.hpp"
#include "echocast/support/team.hpp"

namespace echocast::automatic {

inline constexpr Index min_rows = 3;

// Rows of one series. `exog` may run on past them, into the future.
struct Series {
  Eigen::Map<const Vector> y;
  ConstView exog;
  Index start = 0;  // where the first row lies in the seasons, counted from the first fitted row

  Index size() const { return y.size(); }
  Series head(Index count) const { return {{y.data(), count}, exog, start}; }
  Series tail(Index count) const {
    const Index skip = size() - std::min(count, size());
    return {
        {y.data() + skip, size() - skip}, view(exog.bottomRows(exog.rows() - skip)), start + skip};
  }
};

enum class Method : std::uint8_t { level, theta, damped_trend, autoregression };

// What is taken out of the series before a member sees it. Without the log, trends are straight.
enum class Adjustment : std::uint8_t { none, seasons, seasons_and_log };

// One forecaster of the blend: a smoother or an autoregression.
struct Member {
  Method method = Method::level;
  Adjustment adjustment = Adjustment::seasons_and_log;
  std::optional<Autoregression> autoregression = {};
  std::optional<Smoother> smoother = {};
  double weight = 1;
  double error = 0;  // mean squared, one step ahead

  void fields(auto& visit) {
    visit("method", method), visit("adjustment", adjustment), visit("weight", weight);
    visit("smoother", smoother), visit("autoregression", autoregression);
  }

  bool smooths() const { return method != Method::autoregression; }
  bool has_reservoirs() const { return autoregression && autoregression->units; }

  bool is_sound(Index regressors) const {
    return method <= Method::autoregression && adjustment <= Adjustment::seasons_and_log &&
           smooths() == smoother.has_value() && smooths() != autoregression.has_value() &&
           (smooths() || autoregression->is_sound(regressors));
  }
};

struct Blend {
  Scale scale;
  Regressors regressors;
  std::vector<Season> seasons;
  std::vector<Member> members;
  bool removes_spikes = false;
  Index window = 0;  // the most rows that it fits on or looks back over

  void fields(auto& visit) {
    visit("scale", scale), visit("regressors", regressors), visit("seasons", seasons);
    visit("members", members), visit("removes_spikes", removes_spikes), visit("window", window);
  }

  bool is_sound(Index width) const {
    const auto sound = [&](const Member& m) { return m.is_sound(width); };
    return regressors.centres.size() == width && regressors.inverse_spreads.size() == width &&
           regressors.effects.size() == width && !members.empty() &&
           std::ranges::all_of(members, sound) && window >= rows_needed() &&
           std::ranges::all_of(seasons, &Season::period);
  }

  Index rows_needed() const {
    Index rows = min_rows;
    for (const Member& member : members)
      if (!member.smooths()) rows = std::max(rows, member.autoregression->rows_needed());
    return rows;
  }

  // Estimates the regressors' effects and the seasons. One that lacks two cycles is left flat.
  void fit_pattern(Series all) {
    const Series rows = all.tail(window);
    Vector x = cleaned(rows);
    const ConstView exog = view(rows.exog.topRows(rows.size()));
    const Index shortest = seasons.empty() ? 0 : seasons[0].period();
    regressors = Regressors::fit(x, exog, 2 * shortest <= x.size() ? shortest : 0);
    x -= regressors.standardize(exog).lazyProduct(regressors.effects);
    for (Season& season : seasons) {
      const Index period = season.period();
      season = 2 * period <= x.size() ? Season::fit(x, period) : Season{Vector::Zero(period)};
      season.add_to(x, 0, -1);
      Vector& profile = season.profile;
      std::rotate(profile.begin(), profile.end() - rows.start % period, profile.end());
    }
  }

  // Whether the members' work on these rows is less than the start of a thread.
  bool is_brief(Series rows) const {
    return std::ranges::count_if(members, [](const Member& m) { return m.has_reservoirs(); }) *
               rows.size() <
           200;
  }

  void fit_members(Series rows, const Draws& draws, Team& team) {
    const Decomposition parts(*this, rows.tail(window), 0);
    // Puts errors on the linear scale in the units of the others.
    const double exchange = (differences(parts.adjusted).squaredNorm() + 1e-24) /
                            (differences(parts.linear).squaredNorm() + 1e-24);
    const auto fit = [&](Index i) {
      Member& member = members[i];
      const Vector& x = parts.input(member);
      if (member.smooths()) {
        member.smoother.emplace().relative = scale.log && seasons.empty();
        if (member.method == Method::level) member.smoother->fit_level(x, 0);
        if (member.method == Method::theta) member.smoother->fit_theta(x);
        if (member.method == Method::damped_trend) member.smoother->fit_damped_trend(x);
        member.error = member.smoother->error(x);
      } else {
        member.error = member.autoregression->fit(x, view(parts.exog), draws);
      }
      if (member.adjustment == Adjustment::seasons_and_log) member.error *= exchange;
    };
    team.for_each(std::ssize(members), fit, is_brief(rows));
  }

  // One row a member, in the units of the series.
  Matrix member_forecasts(Series rows, Index horizon, const Draws& draws) const {
    const Decomposition parts(*this, rows.tail(window), horizon);
    Matrix paths(members.size(), horizon);
    for (Index i = 0; const Member& member : members) {
      Vector path = member.smooths() ? member.smoother->forecast(parts.linear, horizon)
                                     : member.autoregression->forecast(
                                           parts.input(member), view(parts.exog), horizon, draws);
      if (member.adjustment == Adjustment::seasons_and_log && scale.log)
        path = path.array().max(1e-300).log();
      path += parts.effect.tail(horizon);
      if (member.adjustment != Adjustment::none) path += parts.seasonal.tail(horizon);
      paths.row(i++) = scale.undo(path).cwiseMax(scale.floor);
    }
    return paths;
  }

  Vector forecast(Series rows, Index horizon, const Draws& draws) const {
    const Matrix paths = member_forecasts(rows, horizon, draws);
    std::vector<std::pair<double, double>> votes(members.size());
    Vector path(horizon);
    for (Index h = 0; h < horizon; ++h) {
      for (Index i = 0; i < paths.rows(); ++i) votes[i] = {paths(i, h), members[i].weight};
      path[h] = interquartile_mean(votes);
    }
    return path;
  }

  Vector adjusted(Series rows) const { return Decomposition(*this, rows.tail(window), 0).adjusted; }

  // The `start` at which the seasons fit the changes in these rows best.
  Index align(Series rows) const {
    const Vector changes = differences(Decomposition(*this, rows.tail(window), 0).unadjusted);
    const Index skipped = rows.size() - changes.size() - 1;
    Index cycle = 1;
    std::vector<Vector> scores;
    for (const Season& season : seasons) {
      const Index period = season.period();
      const Vector twice = season.profile.replicate(2, 1), steps = differences(twice);
      const PhaseMeans fold(changes, period);
      const Index seen = std::min({period, changes.size(), Index{2000}});
      Vector& score = scores.emplace_back(period);
      for (Index shift = 0; shift < period; ++shift)
        score[shift] = -fold.cycles * double(period) / double(seen) *
                       (fold.means.head(seen) - steps.segment(shift, seen)).squaredNorm();
      cycle = std::min<Index>(std::lcm(cycle, period), 1 << 20);
    }
    Vector total = Vector::Zero(cycle);
    for (const Vector& score : scores) Season{score}.add_to(total, skipped);
    return std::ranges::max_element(total) - total.begin();
  }

 private:
  Vector cleaned(Series rows) const {
    if (!removes_spikes) return scale.apply(rows.y);
    Index period = 1;
    for (const Season& season : seasons) {
      // With few cycles, a seasonal peak cannot be told from a spike.
      if (period == 1 && 3 * season.period() + 2 > rows.size()) return scale.apply(rows.y);
      if (3 * season.period() + 2 <= rows.size()) period = season.period();
    }
    return without_spikes(scale.apply(rows.y), period);
  }

  // A series on the model's scale, taken apart. The pattern runs on through the horizon.
  struct Decomposition {
    Matrix exog;
    Vector effect, seasonal, unadjusted, adjusted, linear;

    Decomposition(const Blend& blend, Series rows, Index horizon)
        : exog(blend.regressors.standardize(view(rows.exog.topRows(rows.size() + horizon)))),
          effect(exog.lazyProduct(blend.regressors.effects)),
          seasonal(Vector::Zero(effect.size())),
          unadjusted(blend.cleaned(rows) - effect.head(rows.size())) {
      for (const Season& season : blend.seasons) season.add_to(seasonal, rows.start);
      adjusted = unadjusted - seasonal.head(rows.size());
      linear = blend.scale.log ? Vector(adjusted.array().exp()) : adjusted;
    }

    const Vector& input(const Member& member) const {
      return member.adjustment == Adjustment::seasons_and_log ? linear
             : member.adjustment == Adjustment::seasons       ? adjusted
                                                              : unadjusted;
    }
  };
};

}  // namespace echocast::automatic
