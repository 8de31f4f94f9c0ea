// The model of one series: a scale, regressors, seasons, and a weighted set of members.
#pragma once

#include "echocast/auto/intermittent.hpp"
#include "echocast/auto/member.hpp"
#include "echocast/auto/regressors.hpp"
#include "echocast/auto/seasons.hpp"
#include "echocast/auto/series.hpp"
#include "echocast/auto/shocks.hpp"
#include "echocast/support/team.hpp"

namespace echocast::automatic {

// Reservoirs on fewer rows in all take less time than the start of a thread.
inline constexpr Index min_threaded_reservoir_rows = 200;

// A season of this strength says when the zeros of sparse demand come.
inline constexpr double strong_season = 0.4;

// A series on the model's scale, taken apart.
struct Decomposition {
  Matrix exog;              // standardised; this and the next two run on through the horizon
  Vector effect, seasonal;  // of the regressors, and of the seasons
  Vector unadjusted;        // the series less that effect
  Vector adjusted, linear;  // the same less the seasons, and that without the log

  Index horizon() const { return seasonal.size() - adjusted.size(); }

  const Vector& seen_by(const Member& member) const {
    return member.adjustment == Adjustment::seasons_and_log ? linear
           : member.adjustment == Adjustment::seasons       ? adjusted
                                                            : unadjusted;
  }
};

// It is given rows without their shocks.
struct Blend {
  Scale scale;
  Regressors regressors;
  std::vector<Season> seasons;
  std::vector<Member> members;
  Index window = 0;  // the most rows that it fits on or looks back over

  void fields(auto& visit) {
    visit("scale", scale), visit("regressors", regressors), visit("seasons", seasons);
    visit("members", members), visit("window", window);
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

  std::vector<Index> periods() const {
    std::vector<Index> lengths;
    for (const Season& season : seasons) lengths.push_back(season.period());
    return lengths;
  }

  Cleaned clean(Series rows) const {
    return {rows, periods(), scale.log && rows.y.minCoeff() >= 0};
  }

  bool has_strong_season() const {
    return std::ranges::any_of(seasons, [](const Season& s) { return s.strength > strong_season; });
  }

  bool is_intermittent() const { return members[0].method == Method::rate; }

  // Estimates the regressors' effects and the seasons. One that lacks two cycles is left flat.
  void fit_pattern(Series all) {
    const Series rows = all.tail(window);
    const Vector x = scale.apply(rows.y);
    const ConstView exog = view(rows.exog.topRows(rows.size()));
    const Index shortest = seasons.empty() ? 0 : seasons[0].period();
    regressors = Regressors::fit(x, exog, 2 * shortest <= x.size() ? shortest : 0);
    fit_seasons(x - regressors.standardize(exog).lazyProduct(regressors.effects), rows.start);
  }

  void fit_seasons(Vector x, Index start) {
    for (Season& season : seasons) {
      const Index period = season.period();
      season = 2 * period <= x.size() ? Season::fit(x, period) : Season{Vector::Zero(period)};
      season.add_to(x, 0, -1);
      Vector& profile = season.profile;
      std::rotate(profile.begin(), profile.end() - season.phase_of(start), profile.end());
    }
  }

  Decomposition decompose(Series all, Index horizon = 0) const {
    const Series rows = all.tail(window);
    Decomposition parts;
    parts.exog = regressors.standardize(view(rows.exog.topRows(rows.size() + horizon)));
    parts.effect = parts.exog.lazyProduct(regressors.effects);
    parts.seasonal.setZero(rows.size() + horizon);
    for (const Season& season : seasons) season.add_to(parts.seasonal, rows.start);
    parts.unadjusted = scale.apply(rows.y) - parts.effect.head(rows.size());
    parts.adjusted = parts.unadjusted - parts.seasonal.head(rows.size());
    parts.linear = scale.unlogged(parts.adjusted);
    return parts;
  }

  void fit_members(Series rows, const Draws& draws, Team& team) {
    const Decomposition parts = decompose(rows);
    // Puts errors on the linear scale in the units of the others.
    const double exchange = (differences(parts.adjusted).squaredNorm() + variance_floor) /
                            (differences(parts.linear).squaredNorm() + variance_floor);
    const auto fit = [&](Index i) {
      Member& member = members[i];
      const Vector& x = parts.seen_by(member);
      if (member.smooths()) {
        member.smoother.emplace().relative =
            scale.log && seasons.empty() && member.adjustment == Adjustment::seasons_and_log;
        if (member.method <= Method::rate) member.smoother->fit_level(x, 0);
        if (member.method == Method::theta) member.smoother->fit_theta(x);
        if (member.method == Method::damped_trend) member.smoother->fit_damped_trend(x);
        member.error = member.smoother->error(x);
      } else {
        member.error = member.autoregression->fit(x, view(parts.exog), draws);
      }
      if (member.adjustment == Adjustment::seasons_and_log) member.error *= exchange;
    };
    const Index work = std::ranges::count_if(members, &Member::has_reservoirs) * rows.size();
    team.for_each(std::ssize(members), fit, work < min_threaded_reservoir_rows);
  }

  // One row a member, in the units of the series.
  Matrix member_forecasts(const Decomposition& parts, const Draws& draws) const {
    const Index horizon = parts.horizon();
    Matrix paths(members.size(), horizon);
    for (Index i = 0; const Member& member : members) {
      if (member.method == Method::rate) {
        paths.row(i++) = rate_forecast(parts);
        continue;
      }
      Vector path = member.smooths() ? member.smoother->forecast(parts.seen_by(member), horizon)
                                     : member.autoregression->forecast(
                                           parts.seen_by(member), view(parts.exog), horizon, draws);
      if (member.adjustment == Adjustment::seasons_and_log && scale.log)
        path = path.array().max(smallest).log();
      path += parts.effect.tail(horizon);
      if (member.adjustment != Adjustment::none) path += parts.seasonal.tail(horizon);
      paths.row(i++) = scale.undo(path).cwiseMax(scale.floor);
    }
    return paths;
  }

  Vector forecast(const Decomposition& parts, const Draws& draws) const {
    const Index horizon = parts.horizon();
    const Matrix paths = member_forecasts(parts, draws);
    std::vector<std::pair<double, double>> votes(members.size());
    Vector path(horizon);
    for (Index h = 0; h < horizon; ++h) {
      for (Index i = 0; i < paths.rows(); ++i) votes[i] = {paths(i, h), members[i].weight};
      path[h] = interquartile_mean(votes);
    }
    return path;
  }

 private:
  // What seasons and regressors lead one to expect, times the share of it that sold of late. So
  // rows that never sell stay at zero.
  Vector rate_forecast(const Decomposition& parts) const {
    const Index rows = parts.adjusted.size();
    const Vector pattern = parts.effect + parts.seasonal;
    const Vector expected = scale.undo(pattern.array() + parts.adjusted.mean()).cwiseMax(0);
    const Vector sales = scale.undo(parts.adjusted + pattern.head(rows));
    const Index sizes = block_sizes_for(sales);
    const double usual = aggregated_rate(expected.head(rows), sizes);
    const double share = usual > 0 ? aggregated_rate(sales, sizes) / usual : 1;
    return (share * expected.tail(parts.horizon())).cwiseMax(0);
  }
};

}  // namespace echocast::automatic
