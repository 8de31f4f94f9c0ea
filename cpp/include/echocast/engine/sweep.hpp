// The open loop: rows become tiles of features, which a sink consumes while they are in cache.
//
// A long sequence is cut into segments that run side by side, each warmed up on the rows before
// it. Every seam is checked against the end state of the segment before. Where one disagrees, the
// rest is done again with a longer warm-up, down to one serial run.
#pragma once

#include <cstdint>

#include "echocast/engine/plan.hpp"
#include "echocast/features/features.hpp"
#include "echocast/support/scaling.hpp"
#include "echocast/support/team.hpp"

namespace echocast {

struct Input {
  std::vector<Table> sequences;
  Scaling scaling;
  Matrix states;  // a row for each sequence: its state before the sweep, and afterwards its last

  // Uniform noise of this standard deviation is added to the scaled inputs. It is a function of
  // the seed and the position, so that a segment and its neighbour's warm-up see the same.
  double noise = 0;
  std::uint64_t seed = 0;

  std::atomic<Index> rows_done = 0;
  Index serial_rows = 0;  // how many of them ran in one piece because nothing else was safe

  Index length(Index sequence) const { return sequences[sequence].front().rows; }
};

// One tile's worth of steps of up to `width` segments.
template <class T>
struct FeatureTileOf {
  TileOf<T> inputs, tile;
  std::span<const Segment> segments;
  Index step, width;

  // Calls visit(sequence, first row, count, first column) for each lane's rows that count.
  template <class Visit>
  void for_each_lane(Visit&& visit) const {
    for (Index lane = 0; const Segment& segment : segments) {
      const Index top = segment.start + step, first = std::max(top, segment.begin);
      const Index last = std::min(top + tile.columns / width, segment.end);
      if (first < last) visit(segment.sequence, first, last - first, (first - top) * width + lane);
      ++lane;
    }
  }
};

using FeatureTile = FeatureTileOf<double>;

// What a sweep must know of the sink that consumes its tiles.
struct SinkNeeds {
  Index columns;            // samples in a tile
  Index spare_rows = 0;     // below the features, for the sink to write in
  Index cost = 0;           // multiply-adds for one sample
  Index min_task_rows = 0;  // the fewest samples that pay for opening and closing a sink
};

namespace detail {

template <class T>
void add_noise(const Input& input, const Segment& segment, Index first, Index count,
               const TileOf<T>& to, Index width) {
  const double amplitude = input.noise * std::sqrt(3.0) * 0x1p-63;
  for (Index c = 0; c < to.rows; ++c)
    for (Index i = 0; i < count; ++i) {
      // SplitMix64's finaliser
      std::uint64_t bits =
          (input.seed + first + i + (std::uint64_t(segment.sequence) << 36)) * to.rows + c;
      bits *= 0x9e3779b97f4a7c15;
      bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
      bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
      to.row(c)[i * width] += amplitude * std::int64_t(bits ^ bits >> 31);
    }
}

// The states of a task's segments at their first and after their last counted row.
struct EndStates {
  Matrix first_states, last_states;
};

template <class T = double, class Consume>
EndStates run_task(const Features& features, Input& input, const Task& task, const SinkNeeds& needs,
                   Consume&& consume, Team& team) {
  const Index count = std::ssize(task), width = count > 2 ? lanes_of<T> : 1;
  Index longest = 1;
  for (const Segment& segment : task) longest = std::max(longest, segment.end - segment.start);
  const Index depth = std::min(needs.columns / width, round_up(longest, lanes_of<T> / width));
  const StreamsOf<T> streams(features, width, depth, needs.spare_rows);
  EndStates ends{Matrix::Zero(count, features.state_size), Matrix(count, features.state_size)};

  for (Index base = 0; base < count; base += width) {
    const auto batch = std::span(task).subspan(base, std::min(width, count - base));
    Index steps = 0;
    for (Index lane = 0; const Segment& segment : batch) {
      if (segment.exact) ends.first_states.row(base + lane) = input.states.row(segment.sequence);
      ends.last_states.row(base + lane) = ends.first_states.row(base + lane);
      streams.set_state(lane, ends.first_states.row(base + lane).data());
      steps = std::max(steps, segment.end - segment.start), ++lane;
    }
    for (Index step = 0, taken; step < steps; step += taken, team.checkpoint()) {
      // A lone stream ends its tile with the warm-up, so that its kernels always start aligned.
      const Index warm_up = batch.front().begin - batch.front().start;
      taken = std::min(depth, (width == 1 && step < warm_up ? warm_up : steps) - step);
      // A lane that has ended would go on feeding the baseline its own forecasts.
      if (features.baseline) streams.inputs.matrix().setZero();
      for (Index lane = 0; const Segment& segment : batch) {
        const Index first = segment.start + step, rows = std::min(taken, segment.end - first);
        const TileOf<T> to = streams.inputs.window(lane++, 0);
        if (rows <= 0) continue;
        input.scaling.load(input.sequences[segment.sequence], first, rows, to, width);
        if (input.noise > 0) add_noise(input, segment, first, rows, to, width);
      }
      for (Index now = step; now < step + taken;) {
        Index next = step + taken;
        for (const Segment& segment : batch)
          for (const Index mark : {segment.begin - segment.start, segment.end - segment.start})
            if (mark > now) next = std::min(next, mark);
        streams.advance((now - step) * width, (next - now) * width);
        now = next;
        for (Index lane = 0; const Segment& segment : batch) {
          if (segment.start + now == segment.begin)
            streams.get_state(lane, ends.first_states.row(base + lane).data());
          if (segment.start + now == segment.end)
            streams.get_state(lane, ends.last_states.row(base + lane).data());
          ++lane;
        }
      }
      const FeatureTileOf<T> filled{streams.inputs.window(0, taken * width),
                                    streams.tile.window(0, taken * width), batch, step, width};
      Index counted = 0;
      filled.for_each_lane([&](Index, Index, Index rows, Index) { counted += rows; });
      if (counted > 0) consume(filled);
      input.rows_done += counted;
    }
  }
  return ends;
}

}  // namespace detail

// As a share of the largest value in a state: above the rounding by which two runs keep differing,
// and far below the 1e-10 to which results match the serial recurrence. In single precision it
// is 80 rounding errors, which a slow reservoir gathers in a serial run too.
template <class T>
inline constexpr double seam_tolerance = is_single<T> ? 1e-5 : 2e-13;

// Whether two states are the same but for rounding.
template <class T = double>
bool seam_holds(const Eigen::Ref<const Vector>& warmed, const Eigen::Ref<const Vector>& truth) {
  return truth.size() == 0 ||
         ((warmed - truth).array().abs() <= seam_tolerance<T> * truth.cwiseAbs().maxCoeff()).all();
}

// open(alone) makes a task's sink, which is called with each FeatureTile. close(sink) is called in
// a fixed order for the tasks whose seams hold; the rows of the others come again.
template <class T = double, class Open, class Close>
void sweep(const Features& features, Input& input, const SinkNeeds& needs, Open&& open,
           Close&& close, Team& team) {
  const Index count = std::ssize(input.sequences);
  require(input.scaling.size() == features.inputs && input.states.rows() == count &&
              input.states.cols() == features.state_size,
          "the scaling or the states do not match the features");
  Index total = 0;
  for (const Table& table : input.sequences) {
    require(!table.empty() && has_shape(table, table.front().rows, features.inputs),
            "the inputs do not match the features");
    total += table.front().rows;
  }

  const auto run = [&](const std::vector<Task>& plan) {
    const auto work = [&](Index i) {
      auto sink = open(plan.size() == 1 && std::ranges::all_of(plan[0], &Segment::exact));
      auto ends = detail::run_task<T>(features, input, plan[i], needs, sink, team);
      return std::pair(std::move(sink), std::move(ends));
    };
    return team.in_order(std::ssize(plan), work, [&](Index i, auto& result) {
      const auto& [first_states, last_states] = result.second;
      for (Index s = 0; const Segment& segment : plan[i]) {
        const auto before =
            s > 0 ? last_states.row(s - 1) : std::as_const(input.states).row(segment.sequence);
        if (!segment.exact && !seam_holds<T>(first_states.row(s), before)) return false;
        ++s;
      }
      for (Index s = 0; const Segment& segment : plan[i])
        input.states.row(segment.sequence) = last_states.row(s++);
      close(result.first);
      return true;
    });
  };

  const Index min_task_rows = std::max(
      needs.min_task_rows, min_task_cost / (features.cost + needs.cost + row_overhead) + 1);
  Task whole;
  for (Index sequence = 0; sequence < count; ++sequence) {
    const Index length = input.length(sequence);
    // A sequence that is short, or a small share of the job, gains nothing from being split.
    if (length < std::max<Index>(std::min<Index>(2 * min_task_rows, 4096), total / 12)) {
      whole.push_back({sequence, 0, 0, length, true});
      continue;
    }
    // Measuring the memory runs two streams, which should stay a small part of the whole job.
    const Index max_rows = length / 12 * std::min<Index>(1 + needs.cost / features.cost, 3);
    // Half the digits are forgotten in half the rows.
    const Index haste = is_single<T> && features.recurrent ? 2 : 1;
    for (Index first = 0, memory = ceil_div(features.memory(haste * max_rows), haste);;
         memory = 3 * memory + 1) {
      const auto plan = split_sequence(sequence, first, length, memory, min_task_rows,
                                       features.recurrent, lanes_of<T>);
      if (plan.size() == 1 && plan[0].size() == 1) input.serial_rows += length - first;
      const Index finished = run(plan);
      if (finished == std::ssize(plan)) break;
      first = plan[finished].front().begin;
    }
  }
  run(group_sequences(std::move(whole), min_task_rows, lanes_of<T>));
}

}  // namespace echocast
