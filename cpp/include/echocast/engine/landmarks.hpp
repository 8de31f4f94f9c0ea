// How a model knows its training data again: by the first rows of each sequence.
#pragma once

#include <algorithm>

#include "echocast/support/rows.hpp"

namespace echocast {

inline constexpr Index opening_rows = 32;  // the most that are kept of a sequence
inline constexpr Index telling_rows = 8;   // the fewest that say anything

// Whether `count` rows of a, from `i` on, equal those of b from `j` on.
inline bool same_rows(const Rows& a, Index i, const Rows& b, Index j, Index count) {
  for (Index row = 0; row < count; ++row)
    for (Index c = 0; c < a.columns; ++c)
      if (a(i + row, c) != b(j + row, c)) return false;
  return true;
}

// Whether each row of `later` but the last is the next row of `rows`.
inline bool is_next(const Rows& rows, const Rows& later) {
  return rows.rows == later.rows && rows.columns == later.columns &&
         same_rows(rows, 1, later, 0, rows.rows - 1);
}

// Whether the first `count` rows come round again, as they do in a periodic series.
inline bool recurs(const Rows& rows, Index count) {
  for (Index start = 1; start <= std::min<Index>(rows.rows - count, 65536); ++start)
    if (same_rows(rows, 0, rows, start, count)) return true;
  return false;
}

// Whether `rows` open as `opening` does, and not merely at rest.
inline bool replays(const Rows& opening, const Rows& rows) {
  const Index count = std::min(opening.rows, rows.rows);
  if (count < telling_rows || opening.columns != rows.columns ||
      !same_rows(opening, 0, rows, 0, count))
    return false;
  Index changes = 0;
  for (Index row = 1; row < count; ++row) changes += !same_rows(rows, row - 1, rows, row, 1);
  return changes >= telling_rows / 2;
}

}  // namespace echocast
