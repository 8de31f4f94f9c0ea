// Splits sequences into tasks for threads and segments for lanes. The split depends on the data's
// shape and the model, never on the number of threads, so every thread count gives the same bits.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "echocast/support/tile.hpp"

namespace echocast {

// Multiply-adds that outlast the start of a thread several times over.
inline constexpr Index min_task_cost = 2'000'000;
// What moving one row in and out of a tile costs, counted as multiply-adds.
inline constexpr Index row_overhead = 64;

// Rows [start, end) of a sequence are fed. Those before `begin` only warm the state up.
struct Segment {
  Index sequence, start, begin, end;
  bool exact;  // starts from the sequence's true state, not from zero
};

using Task = std::vector<Segment>;

// Rows [first, last) of one sequence, where `memory` rows of warm-up should restore the state.
// `min_task_rows` is the fewest rows that are worth a task.
inline std::vector<Task> split_sequence(Index sequence, Index first, Index last, Index memory,
                                        Index min_task_rows, bool recurrent,
                                        Index lane_count = lanes) {
  const Index rows = last - first;
  // A task of this length spends at most an eighth of its time on warming its lanes up.
  const Index efficient_rows = std::max(8 * lane_count * memory, 4 * min_task_rows);
  Index tasks = rows / std::clamp(rows / 64, efficient_rows, 8 * efficient_rows);
  // A power of two, or a multiple of eight, divides evenly among the usual numbers of cores.
  tasks = tasks >= 16 ? tasks / 8 * 8 : Index(std::bit_floor(std::size_t(tasks)));
  if (tasks < 2) tasks = rows >= 2 * std::max(min_task_rows, 2 * memory) ? 2 : 1;
  // Lanes pay once each segment is three times as long as its warm-up.
  const Index width =
      recurrent && rows / tasks >= lane_count * std::max<Index>(3 * memory, 16) ? lane_count : 1;

  std::vector<Task> plan(tasks);
  for (Index i = 0, count = tasks * width; i < count; ++i) {
    const Index begin = first + rows * i / count, end = first + rows * (i + 1) / count;
    plan[i / width].push_back({sequence, i == 0 ? begin : begin - memory, begin, end, i == 0});
  }
  return plan;
}

// Whole sequences, longest first, so that those that share lanes end together.
inline std::vector<Task> group_sequences(Task whole, Index min_task_rows,
                                         Index lane_count = lanes) {
  std::ranges::stable_sort(whole, std::greater{}, &Segment::end);
  Index total = 0, rows = 0;
  for (const Segment& segment : whole) total += segment.end;
  const Index enough = std::max(min_task_rows, std::min(total / 16, 16 * min_task_rows));
  std::vector<Task> plan;
  for (const Segment& segment : whole) {
    if (plan.empty() || (rows >= enough && plan.back().size() % lane_count == 0))
      plan.emplace_back(), rows = 0;
    plan.back().push_back(segment);
    rows += segment.end;
  }
  return plan;
}

}  // namespace echocast
