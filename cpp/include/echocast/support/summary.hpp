// Column statistics in one pass, safe at any offset and magnitude.
#pragma once

#include <cmath>

#include "echocast/support/rows.hpp"
#include "echocast/support/team.hpp"

namespace echocast {

// Rows of the result: mean, standard deviation, minimum, maximum. The mean of a column that
// holds a NaN or an infinity is not finite.
inline Matrix summarise(const std::vector<Rows>& sequences, Team& team) {
  require(!sequences.empty(), "there are no rows");
  const Index columns = sequences.front().columns;
  constexpr Index length = 1024;              // of a chunk, which stays in the first-level cache
  constexpr Index min_task_values = 200'000;  // fewer do not pay for a thread
  constexpr Index max_tasks = 256;            // each keeps a summary of every column
  constexpr double min_range = 1e-300;        // values are divided by it, even those of a constant
  struct Chunk {
    const Rows* rows;
    Index first, count;
  };
  std::vector<Chunk> chunks;
  Index total = 0;
  for (const Rows& rows : sequences) {
    require(rows.columns == columns, "sequences differ in their number of columns");
    for (Index first = 0; first < rows.rows; first += length)
      chunks.push_back({&rows, first, std::min(length, rows.rows - first)});
    total += rows.rows;
  }

  struct Column {
    double count = 0, mean = 0, spread = 0, low = INFINITY, high = -INFINITY;
    void merge(const Column& other) {
      const double share = other.count / (count + other.count), gap = other.mean - mean;
      spread = std::hypot(std::sqrt(1 - share) * spread, std::sqrt(share) * other.spread,
                          std::sqrt(share * (1 - share)) * gap);
      count += other.count, mean += share * gap;
      low = std::min(low, other.low), high = std::max(high, other.high);
    }
  };
  const Index tasks = std::min(std::ssize(chunks),
                               std::min<Index>(total * columns / min_task_values + 1, max_tasks));
  std::vector<Column> parts(std::max<Index>(tasks, 1) * columns);
  team.for_each(tasks, [&](Index task) {
    const Index count = std::ssize(chunks);
    for (Index i = count * task / tasks; i < count * (task + 1) / tasks; ++i)
      for (Index c = 0; c < columns; ++c) {
        Eigen::Array<double, Eigen::Dynamic, 1, 0, length> values(chunks[i].count);
        chunks[i].rows->read(c, chunks[i].first, values.size(),
                             [to = values.data()](Index row, double value) { to[row] = value; });
        const double low = values.minCoeff(), high = values.maxCoeff();
        const double range = std::max(high - low, min_range);
        values = (values - low) * (1 / range);
        const double mean = values.mean(), variance = (values - mean).square().mean();
        parts[task * columns + c].merge(
            {double(values.size()), low + range * mean, range * std::sqrt(variance), low, high});
      }
  });

  Matrix summary(4, columns);
  for (Index c = 0; c < columns; ++c) {
    Column& all = parts[c];
    for (Index task = 1; task < tasks; ++task) all.merge(parts[task * columns + c]);
    summary.col(c) << all.mean, all.spread, all.low, all.high;
  }
  return summary;
}

}  // namespace echocast
