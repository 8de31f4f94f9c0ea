// Finds the rows that break with the level of a series, and tells blips from new levels.
//
// A shock is a move far larger than the usual ones, at a phase where the seasons have none. If the
// series comes back it was a blip, and its rows give way to the usual values. If it stays it was a
// shift, and the earlier rows are moved to the new level. Until then it is a share of each.
#pragma once

#include <numeric>

#include "echocast/auto/series.hpp"
#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// The usual move is the one that a tenth exceed, and at least two: those of a single blip.
inline constexpr Index usual_move_parts = 10, blip_moves = 2;
// A move that one row in a hundred makes, and a dozen in all, belongs to the series as a heartbeat
// does. The usual move is at least this share of it, which in normal noise changes little.
inline constexpr Index recurring_move_parts = 100, recurring_moves = 12;
inline constexpr double recurring_share = 2.0 / 3;
// A shock starts at this many usual moves, and counts in full from `full_shock` times as many. The
// limit doubles in the fewest rows, whose usual move is unsure.
inline constexpr double shock_moves = 2.5, full_shock = 1.5;
inline constexpr Index min_shock_rows = 6;
// The latest moves count as usual too, and fade at this rate, so a rise that gathers pace is kept.
inline constexpr double move_memory = 0.7;
// A seasonal peak may differ from its like by this share of its height.
inline constexpr double peak_leeway = 0.5;
// A shock has passed once this share of it is left. It is a new level from `settled_rows` on,
// though it may still prove a blip within `max_blip_rows`.
inline constexpr double passed_share = 1.0 / 3;
inline constexpr Index settled_rows = 5, max_blip_rows = 24;
// In a series that is steadier over these many rows than over one, a shock that lasts as long is
// judged by their medians, and so may be smaller. The series must hold the rows this many times.
inline constexpr Index lasting_rows[] = {settled_rows, 16}, min_lasting_stretches = 12;
// Shocks of a size that came this often are expected again, and intervals allow for them in full.
inline constexpr Index expected_shocks = 3;
// A change of a regressor by this many deviations is an event, which explains the next rows.
inline constexpr double event_deviations = 2.5;
inline constexpr Index event_rows = 4;
inline constexpr Index max_shape_cycles = 15;  // bounds the cost

// 0 up to x = 0 and 1 from x = 1, with no corner between.
inline double smooth_step(double x) {
  const double inside = x > 0 ? std::min(x, 1.0) : 0;
  return inside * inside * (3 - 2 * inside);
}

// The value that `count` others exceed, or the least if there are too few.
inline double exceeded_by(const Vector& x, Index count) {
  return quantile(x, std::max(0.0, 1 - double(count) / double(std::max<Index>(x.size() - 1, 1))));
}

namespace detail {

// The median cycle, at each row. Zero breaks a tie, so that a peak must show in most cycles.
inline Vector median_shape(Values x, Index period) {
  const Index whole = x.size() / period, count = std::min(whole, max_shape_cycles);
  const Index first = x.size() % period;
  Matrix cycles = Matrix::Zero(period, count | 1);
  for (Index i = 0; i < count; ++i) {
    const auto cycle = x.segment(first + i * (whole - 1) / (count - 1) * period, period);
    cycles.col(i) = cycle.array() - median(cycle);
  }
  Vector shape(x.size());
  for (Index j = 0; j < period; ++j) shape[(first + j) % period] = median(cycles.row(j));
  for (Index t = period; t < x.size(); ++t) shape[t] = shape[t - period];
  return shape;
}

// The usual one of these sizes of moves, in which a single jump shows `width` times.
inline double usual_move(const Vector& moves, Index width) {
  const Index usual = std::max((moves.size() + 1) / usual_move_parts, blip_moves * width);
  const Index rare = std::max(moves.size() / recurring_move_parts, recurring_moves * width);
  return std::max(exceeded_by(moves, usual),
                  rare < usual ? recurring_share * exceeded_by(moves, rare) : 0);
}

// The usual move from the mean of `count` rows to that of the next.
inline double usual_lasting_move(Values x, Index count) {
  if (x.size() < min_lasting_stretches * count) return INFINITY;
  Vector moves = differences(x, count);
  std::partial_sum(moves.begin(), moves.end(), moves.begin());
  return usual_move(differences(moves, count).cwiseAbs() / double(count), count);
}

// Whether each row follows closely on an event in the regressors.
inline std::vector<bool> explained_rows(ConstView exog, Index rows) {
  std::vector<bool> explained(rows);
  for (Index j = 0; j < exog.cols(); ++j) {
    const Vector column = exog.col(j).head(rows), changes = differences(column);
    if (is_constant_up_to_rounding(column)) continue;
    const double limit = event_deviations * changes.stableNorm() / std::sqrt(double(rows));
    for (Index t = 1; t < rows; ++t)
      if (std::abs(changes[t - 1]) > limit)
        std::fill_n(explained.begin() + t, std::min(event_rows, rows - t), true);
  }
  return explained;
}

// For how many of `rows` a shock lasts that opens them. They are measured from the level before it.
inline Index shock_length(Values rows, double level) {
  const auto left = [&](Index t) {
    return (rows[std::min(t, rows.size() - 1)] - level) / (rows[0] - level);
  };
  // One stray row does not end a level that has settled.
  const auto has_passed = [&](Index t) {
    if (t < settled_rows) return left(t) < passed_share;
    return std::max(std::abs(left(t)), std::abs(left(t + 1))) < passed_share;
  };
  Index length = 1;
  while (length < rows.size() && !has_passed(length)) ++length;
  return length;
}

// The `length` of a blip, with the rows after it that are still on their way back to the level.
inline Index with_recovery(Values rows, double level, Index length, double usual) {
  const auto gap = [&](Index t) { return (rows[t] - level) * std::copysign(1, rows[0] - level); };
  while (length < rows.size() && usual < gap(length) && gap(length) < gap(length - 1)) ++length;
  return length;
}

// The belief in a new level grows with each row, and more slowly after blips of over two rows.
inline double belief_after(Index rows, double longest_blip) {
  const double age = 2 * double(rows) / longest_blip;
  return rows > max_blip_rows ? 1 : smooth_step((age - 1) / (settled_rows - 1));
}

// How many times further x moves in the rows that settle a shock than in one: 1 for noise about a
// level, and 2 for a random walk. Where moves tend to last, it takes a larger one to raise doubt.
inline double wander(Values x) {
  const auto move = [&](Index lag) { return median(differences(x, lag).cwiseAbs()) + smallest; };
  return std::clamp(move(settled_rows - 1) / move(1), 1.0, double(settled_rows - 1));
}

}  // namespace detail

struct Shocks {
  Vector blips, shifts;  // for each row: what is set aside, and by how much the level jumps
  double least = 0, expected = 0;  // the size at which they start, and one that may well come again
  // Of a shock that is still open at the end: its rows, the size that counts as a shock, the belief
  // that it stays, and the share of the whole move that is left in the series.
  Index open_rows = 0;
  double open_size = 0, belief = 0, followed = 1;

  explicit Shocks(Index rows) : blips(Vector::Zero(rows)), shifts(blips) {}

  // `periods` must each fit twice into x. If `patient`, and x wanders without a season, the last
  // rows get the benefit of the doubt.
  Shocks(Values x, const std::vector<Index>& periods, ConstView exog, bool patient)
      : Shocks(x.size()) {
    const Index rows = x.size();
    if (rows < min_shock_rows) return;
    const Index lag = periods.empty() ? std::clamp<Index>(rows / 8, 1, max_blip_rows) : periods[0];
    const Vector plain = x - median(differences(x, lag)) / double(lag) * centred_time(rows);
    Vector shape = Vector::Zero(rows);
    for (const Index period : periods) shape += detail::median_shape(plain - shape, period);
    const Vector rest = plain - shape;
    const double usual = detail::usual_move(differences(rest).cwiseAbs(), 1);
    const double noise_free = negligible * quantile(x.cwiseAbs(), 0.75) + smallest;
    scan(rest, shape, std::max(usual, noise_free),
         patient && periods.empty() ? detail::wander(rest) : 1, detail::explained_rows(exog, rows));
    keep_recurring_shifts();
  }

  // What to add to the series to be rid of them.
  Vector correction() const {
    Vector result = -blips;
    double lift = 0;
    for (Index t = result.size() - 1; t >= 0; lift += shifts[t--]) result[t] += lift;
    return result;
  }

  // What they add to the errors of a forecast from row `origin`, each cut to the size `most`.
  Vector surprises(Index origin, Index steps, double most) const {
    const auto cut = [&](double size) { return std::clamp(size, -most, most); };
    Vector result(steps);
    double lift = 0;
    for (Index h = 0; h < steps; ++h)
      result[h] = (lift += cut(shifts[origin + h])) + cut(blips[origin + h]);
    return result;
  }

  // How far the quantile at `probability` must move to cover both ends of an open shock. Either
  // end keeps enough weight to lie within an 80% interval.
  double reach(double probability) const {
    constexpr double least_weight = 0.15, blur = 0.1;
    const bool onward = (probability > 0.5) == (open_size > 0);
    const double weight = std::max(onward ? belief : 1 - belief, least_weight);
    const double share =
        smooth_step(0.5 + (weight - std::min(probability, 1 - probability)) / blur);
    return share * open_size * (onward - belief);
  }

 private:
  // Such shifts belong to the series. Without them, one that climbs and then drops would only
  // climb.
  void keep_recurring_shifts() {
    auto settled = shifts.head(shifts.size() - open_rows);
    if ((settled.array() != 0).count() < expected_shocks) return;
    const double recurring = exceeded_by(settled.cwiseAbs(), expected_shocks - 1);
    for (double& shift : settled) shift *= smooth_step(std::abs(shift) / recurring - 1);
  }

  // x is without its trend and its seasonal `shape`.
  void scan(Values x, Values shape, double usual, double wander,
            const std::vector<bool>& explained) {
    const Index rows = x.size();
    const double factor = shock_moves * (1 + double(min_shock_rows) / double(rows));
    least = factor * usual;
    double level = median(x.head(settled_rows)), latest_move = 0, longest_blip = 2, lift = 0;
    std::vector<double> sizes(expected_shocks, usual), lasting;
    for (const Index count : lasting_rows) lasting.push_back(detail::usual_lasting_move(x, count));
    Vector kept(rows);  // the rows so far without their shocks, at the first level
    for (Index t = 0, length; t < rows; t += length) {
      const double unrest = std::max(1.0, latest_move / usual);
      const double seasonal = shape[t] - shape[t ? t - 1 : 0],
                   leeway = peak_leeway * std::abs(seasonal);
      const double limit = least * unrest + leeway, step = x[t] - (t ? kept[t - 1] + lift : level);
      // The series itself must make half of the move, or it is a flaw of the shape.
      const double move =
          std::min({std::abs(x[t] - level), std::abs(step), 2 * std::abs(step + seasonal)});
      latest_move = std::max(move_memory * latest_move, std::min(move, limit));
      length = 1;
      if (move > usual && !explained[t]) {
        const auto ahead = x.segment(t, std::min(rows - t, max_blip_rows + 1));
        const Index lasts = detail::shock_length(ahead, level);
        double size = median(ahead.head(std::min(lasts, settled_rows))) - level;
        double excess = move / limit, steadiest = usual;
        for (Index i = 0; const Index count : lasting_rows)
          if (const double own = lasting[i++];
              own < steadiest && count <= t && lasts >= settled_rows) {
            const double before = median(kept.segment(t - count, count)) + lift;
            size = median(ahead.head(std::min(lasts, count))) - before;
            // Half of it must come at once, or it is a trend.
            const double sudden = std::abs(size) * smooth_step(4 * move / std::abs(size) - 1);
            // Rows that swing, as where a season slips, show no level.
            const auto within = ahead.head(lasts).array();
            const double swing = (within - within.mean()).abs().maxCoeff() / 2;
            if (count <= lasts) steadiest = own;
            const double doubt = std::max({steadiest, swing, usual / std::sqrt(double(count))});
            excess = std::max(excess, sudden / (factor * (doubt + usual * (unrest - 1)) + leeway));
          }
        const bool passed = lasts < ahead.size();
        const double stays = passed ? 0 : detail::belief_after(lasts, longest_blip);
        if (!passed && stays < 1) excess /= wander;
        if (const double share = smooth_step((excess - 1) / (full_shock - 1))) {
          sizes.push_back(share * std::abs(size));
          shifts[t] = share * stays * size;
          if (stays == 1) {
            level += shifts[t];
            blips[t] = share * (x[t] - std::clamp(x[t], level - limit, level + limit));
          } else {
            length = detail::with_recovery(ahead, level, lasts, usual);
            blips.segment(t, length) = share * (1 - stays) * (ahead.head(length).array() - level);
            longest_blip = std::max(longest_blip, share * double(lasts));
          }
          if (!passed && stays < 1) {
            open_rows = lasts, open_size = share * size;
            belief = stays, followed = 1 - share * (1 - stays);
          }
        }
      }
      lift += shifts[t];
      for (Index i = t; i < t + length; ++i) kept[i] = x[i] - blips[i] - lift;
      level += (kept[t + length - 1] + lift - level) / 2;
    }
    std::ranges::sort(sizes, std::greater());
    expected = sizes[expected_shocks - 1];
  }
};

// Demand is sparse from this share of zeros on.
inline constexpr double sparse_zeros = 0.3;
// In sparse demand any sale is a large move. Only one of this many usual sales is cut, to that.
inline constexpr double max_sale_ratio = 5;
// Plain logs of noisy values would make shocks of the low ones, and hide those among the high ones.
// So logs are taken after an offset, which equals the level where changes are this share of it.
inline constexpr double noisy_change = 0.25;

inline bool is_sparse(Values y) {
  return y.minCoeff() == 0 && double((y.array() == 0).count()) / double(y.size()) >= sparse_zeros;
}

// A series without its shocks, which are measured in its own units or in logs.
struct Cleaned {
  Vector y;
  Shocks shocks;
  double log_offset = 0;  // above 0 if they are measured in logs

  Cleaned(Series rows, const std::vector<Index>& periods, bool log, bool patient = true)
      : y(rows.y), shocks(rows.size()) {
    if (is_sparse(y)) {
      const Index sales = (y.array() > 0).count();
      const Index larger = std::max<Index>(sales / usual_move_parts, 1);
      if (sales > expected_shocks && !rows.exog.cols())
        y = y.cwiseMin(max_sale_ratio * exceeded_by(y, larger));
      return;
    }
    // With under two cycles, a seasonal peak cannot be told from a shock.
    const std::vector<Index> seen = seen_twice(periods, rows.size());
    if (seen.empty() && !periods.empty()) return;
    if (const double level = log ? median(y) : 0; level > 0) {
      const auto change = [&](Index lag) { return median(differences(y, lag).cwiseAbs()); };
      const double noise = seen.empty() ? change(1) : std::min(change(1), change(seen[0]));
      log_offset = level * (square(noise / level / noisy_change) + rounding);
    }
    shocks =
        Shocks(log_offset ? Vector((y.array() + log_offset).log()) : y, seen, rows.exog, patient);
    y = moved(std::move(y), shocks.correction());
  }

  // Values in the units of the series, moved by amounts in those of the shocks.
  Vector moved(Vector values, Values by) const {
    for (Index t = 0; t < values.size(); ++t)
      if (by[t]) values[t] += log_offset ? (values[t] + log_offset) * std::expm1(by[t]) : by[t];
    return values;
  }

  // The rows from `origin` on as a forecast from there meets them, with shocks of at most this
  // size.
  Vector met_from(Index origin, Index steps, double most) const {
    return moved(y.segment(origin, steps), shocks.surprises(origin, steps, most));
  }
};

}  // namespace echocast::automatic
