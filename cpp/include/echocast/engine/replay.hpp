// How a model knows its training data again: by the opening, or first rows, of each sequence.
#pragma once

#include <algorithm>
#include <cmath>

#include "echocast/support/rows.hpp"
#include "echocast/support/team.hpp"

namespace echocast {

// The most rows that are kept of a sequence, which keeps a model small.
inline constexpr Index opening_rows = 32;
// Fewer rows than this may be equal by chance, in data with few distinct values.
inline constexpr Index min_matching_rows = 8;
// Training data of under `min_matching_rows` must match whole, and have at least this many rows.
inline constexpr Index min_opening_rows = 6;
// An opening is looked for this far from each end, so that a long series is not read once more.
inline constexpr Index searched_rows = 65536;

// Values are the same if they differ by no more than a cast to float32 does. On a large offset that
// would hide the signal, so there it is the rounding of float64.
inline constexpr double float32_rounding = 2e-7, float64_rounding = 1e-14;
inline constexpr double max_hidden_range = 1e-3;

// For each column, how far apart two values may be and still be the same, from some of its rows.
inline Vector rounding_of(const Rows& rows) {
  Vector rounding(rows.columns);
  for (Index c = 0; c < rows.columns; ++c) {
    double low = INFINITY, high = -INFINITY;
    rows.read(c, 0, std::min(rows.rows, opening_rows),
              [&](Index, double x) { low = std::min(low, x), high = std::max(high, x); });
    const double size = std::max(-low, high), range = high > low ? high - low : size;
    rounding(c) =
        std::min(float32_rounding * size, max_hidden_range * range) + float64_rounding * size;
  }
  return rounding;
}

// Whether `count` rows of a, from `i` on, are the same as those of b from `j` on.
inline bool same_rows(const Rows& a, Index i, const Rows& b, Index j, Index count,
                      const Vector& rounding) {
  for (Index row = 0; row < count; ++row)
    for (Index c = 0; c < a.columns; ++c)
      if (!(std::abs(a(i + row, c) - b(j + row, c)) <= rounding(c))) return false;
  return true;
}

// Whether the last rows of `rows` are the last of `known`, as far as both reach.
inline bool ends_alike(const Rows& known, const Rows& rows) {
  const Index count = std::min(known.rows, rows.rows);
  return known.columns == rows.columns &&
         same_rows(known, known.rows - count, rows, rows.rows - count, count, rounding_of(known));
}

// How many of the first `count` rows differ from the row before.
inline Index count_changes(const Rows& rows, Index count, const Vector& rounding) {
  Index changes = 0;
  for (Index row = 1; row < count; ++row)
    changes += !same_rows(rows, row - 1, rows, row, 1, rounding);
  return changes;
}

// Whether each row of `later` but the last is the next row of `rows`.
inline bool is_next(const Rows& rows, const Rows& later, Team& team) {
  if (rows.rows != later.rows || rows.columns != later.columns) return false;
  const Vector rounding = rounding_of(rows);
  constexpr Index chunk = 4096;  // rows between two chances to stop
  for (Index first = 1; first < rows.rows; first += chunk, team.checkpoint())
    if (!same_rows(rows, first, later, first - 1, std::min(chunk, rows.rows - first), rounding))
      return false;
  return true;
}

// Whether the first `count` rows come round again, as they do in a periodic series. The end may cut
// them short, but a series that merely starts and ends at rest does not recur.
inline bool recurs(const Rows& rows, Index count) {
  const Vector rounding = rounding_of(rows);
  const auto recurs_at = [&](Index start) {
    const Index overlap = std::min(count, rows.rows - start);
    return same_rows(rows, 0, rows, start, overlap, rounding) &&
           (overlap == count || count_changes(rows, overlap, rounding) > 0);
  };
  const Index last = rows.rows - std::min(count, min_matching_rows);
  for (Index start = 1; start <= std::min(last, searched_rows); ++start)
    if (recurs_at(start)) return true;
  for (Index start = last; start > std::max(last - searched_rows, searched_rows); --start)
    if (recurs_at(start)) return true;
  return false;
}

// Whether `rows` open as `opening` does, and not merely at rest: half as many rows must change as
// must match.
inline bool replays(const Rows& opening, const Rows& rows) {
  const Index needed = std::clamp(opening.rows, min_opening_rows, min_matching_rows);
  const Index count = std::min(opening.rows, rows.rows);
  if (count < needed || opening.columns != rows.columns) return false;
  const Vector rounding = rounding_of(opening);
  return same_rows(opening, 0, rows, 0, count, rounding) &&
         count_changes(rows, count, rounding) >= needed / 2;
}

}  // namespace echocast
