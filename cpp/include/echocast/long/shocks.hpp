// Takes out of a series the shocks that have no precedent in it: spikes, and shifts of level.
#pragma once

#include <vector>

#include "echocast/long/filters.hpp"
#include "echocast/support/quantile.hpp"

namespace echocast::long_series {

// The level is a mean over about this many rows, and usual moves are measured over as many.
inline constexpr Index level_rows = 16;
// A shock is this many times the move that one row in 200 exceeds: 7 deviations of normal noise.
inline constexpr double rare_move = 0.995, shock_size = 1.8;
// Moves are measured in blocks, so that a few bad ones do not count as a precedent.
inline constexpr Index most_blocks = 16, shortest_block = 100;
// A shock that goes on is a new level once it is this old, and older than any that passed.
inline constexpr Index youngest_shift = 5;
// One that outlasts two seasons, within these bounds, is a new level even if it ends later.
inline constexpr Index least_patience = 500, most_patience = 4096;
inline constexpr Index profile_cycles = 15;
inline constexpr double rounding_share = 1e-12;

namespace detail {

// The median shape of some cycles, spread evenly over the rows, at each row.
inline Vector usual_shape(Values y, Index period) {
  const Index whole = y.size() / period, count = std::min(whole, profile_cycles);
  if (period < 2 || whole < 3) return Vector::Zero(y.size());
  Matrix cycles(period, count);
  for (Index i = 0; i < count; ++i) {
    const auto cycle = y.segment(i * (whole - 1) / (count - 1) * period, period);
    cycles.col(i) = cycle.array() - median(cycle);
  }
  Vector shape(y.size());
  for (Index t = 0; t < period; ++t) shape(t) = median(cycles.row(t));
  for (Index t = period; t < y.size(); ++t) shape(t) = shape(t - period);
  return shape;
}

// For each block, the least size of a shock. It rises once three blocks in a row were wilder.
inline Vector shock_sizes(const Vector& x, Index blocks) {
  const Index moves = x.size() - level_rows;
  Vector rare(blocks), sizes(blocks);
  for (Index b = 0; b < blocks; ++b) {
    const Index first = b * moves / blocks, count = (b + 1) * moves / blocks - first;
    const Vector size = (x.segment(first + level_rows, count) - x.segment(first, count)).cwiseAbs();
    rare(b) = quantile(size, rare_move);
  }
  const double usual =
      std::max(median(rare), rounding_share * std::abs(median(x.tail(level_rows))));
  for (Index b = 0; b < blocks; ++b)
    sizes(b) = shock_size * std::max(usual, b < 2 ? 0 : rare.segment(b - 2, 3).minCoeff());
  return sizes;
}

}  // namespace detail

// A shock that has passed gives way to the usual values. The rows before a new level are moved to
// that level. A shock too young to tell is cut to the least size of one.
inline void remove_shocks(Values y, Index period, Output out) {
  const Index rows = y.size(), blocks = std::min(rows / shortest_block, most_blocks);
  out = y;
  if (blocks < 3) return;
  const Vector shape = detail::usual_shape(y, period), x = y - shape;
  const Vector sizes = detail::shock_sizes(x, blocks);
  const Index patience = std::clamp(2 * period, least_patience, most_patience);
  const Index block_rows = ceil_div(rows, blocks);

  std::vector<std::pair<Index, double>> shifts;
  double level = median(x.head(level_rows));
  for (Index t = 0, longest = 0; t < rows;) {
    const double size = sizes(t / block_rows);
    if (!(std::abs(x(t) - level) > size)) {
      level += (x(t++) - level) / level_rows;
      continue;
    }
    Index age = 1;
    while (t + age < rows && age <= patience && std::abs(x(t + age) - level) > size / 2) ++age;
    const bool passed = t + age < rows && age <= patience;
    if (age > patience || (!passed && age >= youngest_shift && age > longest)) {
      // Its first rows may be a ramp, or hold a spike.
      const Index first = std::min(age, level_rows);
      const double next = median(x.segment(t, first));
      shifts.emplace_back(t, next - level);
      level = next;
      for (const Index end = t + first; t < end; ++t)
        out(t) = shape(t) + std::clamp(x(t), level - size, level + size);
      continue;
    }
    longest = std::max(longest, age);
    for (const Index end = t + age; t < end; ++t)
      out(t) = shape(t) + (passed ? level : std::clamp(x(t), level - size, level + size));
  }
  double lift = 0;
  for (Index i = std::ssize(shifts) - 1; i >= 0; --i) {
    const Index first = i ? shifts[i - 1].first : 0;
    out.segment(first, shifts[i].first - first).array() += lift += shifts[i].second;
  }
}

}  // namespace echocast::long_series
