// A list of blocks that read the same inputs, and the running state of such a list.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "echocast/features/baseline.hpp"
#include "echocast/features/block.hpp"

namespace echocast {

// With a baseline, the blocks read its errors in place of the inputs, and its state comes last.
struct Features {
  explicit Features(std::vector<std::shared_ptr<Block>> list, std::shared_ptr<Baseline> base = {})
      : blocks(std::move(list)), baseline(std::move(base)) {
    require(!blocks.empty() && blocks.front(), "a model needs at least one feature block");
    inputs = blocks.front()->inputs;
    for (const auto& block : blocks) {
      require(block && block->inputs == inputs, "feature blocks must read the same inputs");
      size += block->size, state_size += block->state_size, cost += block->cost();
      recurrent |= block->recurrent;
    }
    if (!baseline) return;
    require(baseline->gains.size() == inputs, "the baseline does not match the blocks");
    state_size += baseline->state_size();
  }

  Index memory(Index max_rows = never_forgets) const {
    if (baseline) return never_forgets;  // it counts the rows
    Index longest = 0;
    for (const auto& block : blocks) longest = std::max(longest, block->memory(max_rows));
    return longest;
  }

  std::vector<std::shared_ptr<Block>> blocks;
  std::shared_ptr<Baseline> baseline;
  Index inputs = 0, size = 0, state_size = 0, cost = 0;
  bool recurrent = false;
};

// `width` streams (1 or `lanes`), from zero states, with tiles for `steps` steps at a time.
// States go in and out as doubles, and a baseline keeps its own in double.
template <class T>
class StreamsOf {
 public:
  StreamsOf(const Features& features, Index width, Index steps, Index spare_rows = 0)
      : width(width),
        inputs(features.inputs, width * steps),
        tile(features.size + spare_rows, width * steps),
        baseline_(features.baseline.get()) {
    Index state = 0, row = 0;
    for (const auto& block : features.blocks) {
      parts_.push_back(
          {block.get(), state, row, BufferOf<T>(block->workspace(width, tile.stride))});
      state += block->state_size, row += block->size;
    }
    if (!baseline_) return;
    errors_.emplace(inputs.rows, inputs.columns);
    baseline_states_.setZero(width, baseline_->state_size());
    baseline_start_ = state;
  }

  // Turns these columns of `inputs` into the same columns of `tile`. A baseline replaces the inputs
  // by its forecasts of the next, so that a readout of increments adds to those.
  void advance(Index first, Index columns) const {
    for (Index column = first; baseline_ && column < first + columns; ++column) {
      double* state = baseline_states_.row(column % width).data();
      const Index seen = Baseline::rows_seen(state);
      baseline_->step(state, seen, inputs, *errors_, column);
      *state = double(seen + 1);
    }
    for (const Part& part : parts_)
      part.block->advance_as(block_inputs().window(first, columns),
                             part.rows(tile).window(first, columns), part.workspace.data(), width);
  }

  const TileOf<T>& block_inputs() const { return baseline_ ? *errors_ : inputs; }

  // `at.input` is what the blocks read.
  void advance_tangents(const Step& at) const {
    for (Index lane = 0; baseline_ && lane < width; ++lane) {  // it is linear but for the count
      double* state = baseline_states_.row(lane).data();
      baseline_->step(state, Baseline::rows_seen(at.state + baseline_start_), inputs, *errors_,
                      lane);
      *state = 0;
    }
    for (const Part& part : parts_)
      part.block->advance_tangents({at.input, at.state + part.state, at.features + part.row},
                                   block_inputs(), part.rows(tile), part.workspace.data());
  }

  void set_state(Index stream, const double* state) const {
    for (const Part& part : parts_) {
      T* to = part.workspace.data() + stream;
      for (Index i = 0; i < part.block->state_size; ++i) to[i * width] = state[part.state + i];
    }
    if (baseline_)
      std::copy_n(state + baseline_start_, baseline_states_.cols(), &baseline_states_(stream, 0));
  }

  void get_state(Index stream, double* state) const {
    for (const Part& part : parts_) {
      const T* from = part.workspace.data() + stream;
      for (Index i = 0; i < part.block->state_size; ++i) state[part.state + i] = from[i * width];
    }
    if (baseline_)
      std::copy_n(&baseline_states_(stream, 0), baseline_states_.cols(), state + baseline_start_);
  }

  const Index width;
  const TileBufferOf<T> inputs, tile;

 private:
  struct Part {
    const Block* block;
    Index state, row;
    BufferOf<T> workspace;
    TileOf<T> rows(const TileOf<T>& all) const { return all.slice(row, block->size); }
  };
  std::vector<Part> parts_;
  const Baseline* baseline_;
  std::optional<TileBufferOf<T>> errors_;
  mutable Matrix baseline_states_;  // a row for each stream
  Index baseline_start_ = 0;
};

using Streams = StreamsOf<double>;

}  // namespace echocast
