// A list of blocks that read the same inputs, and the running state of such a list.
#pragma once

#include <memory>
#include <vector>

#include "echocast/features/block.hpp"

namespace echocast {

struct Features {
  explicit Features(std::vector<std::shared_ptr<Block>> list) : blocks(std::move(list)) {
    require(!blocks.empty() && blocks.front(), "a model needs at least one feature block");
    inputs = blocks.front()->inputs;
    for (const auto& block : blocks) {
      require(block && block->inputs == inputs, "feature blocks must read the same inputs");
      size += block->size, state_size += block->state_size, cost += block->cost();
      recurrent |= block->recurrent;
    }
  }

  Index memory(Index max_rows = never_forgets) const {
    Index longest = 0;
    for (const auto& block : blocks) longest = std::max(longest, block->memory(max_rows));
    return longest;
  }

  std::vector<std::shared_ptr<Block>> blocks;
  Index inputs = 0, size = 0, state_size = 0, cost = 0;
  bool recurrent = false;
};

// `width` streams (1 or `lanes`), from zero states, with tiles for `steps` steps at a time.
class Streams {
 public:
  Streams(const Features& features, Index width, Index steps, Index spare_rows = 0)
      : width(width),
        inputs(features.inputs, width * steps),
        tile(features.size + spare_rows, width * steps) {
    Index state = 0, row = 0;
    for (const auto& block : features.blocks) {
      parts_.push_back({block.get(), state, row, Buffer(block->workspace(width, tile.stride))});
      state += block->state_size, row += block->size;
    }
  }

  // Turns these columns of `inputs` into the same columns of `tile`.
  void advance(Index first, Index columns) const {
    for (const Part& part : parts_)
      part.block->advance(inputs.window(first, columns), part.rows(tile).window(first, columns),
                          part.workspace.data(), width);
  }

  void advance_tangents(const Step& at) const {
    for (const Part& part : parts_)
      part.block->advance_tangents({at.input, at.state + part.state, at.features + part.row},
                                   inputs, part.rows(tile), part.workspace.data());
  }

  void set_state(Index stream, const double* state) const {
    for (const Part& part : parts_) {
      double* to = part.workspace.data() + stream;
      for (Index i = 0; i < part.block->state_size; ++i) to[i * width] = state[part.state + i];
    }
  }

  void get_state(Index stream, double* state) const {
    for (const Part& part : parts_) {
      const double* from = part.workspace.data() + stream;
      for (Index i = 0; i < part.block->state_size; ++i) state[part.state + i] = from[i * width];
    }
  }

  const Index width;
  const TileBuffer inputs, tile;

 private:
  struct Part {
    const Block* block;
    Index state, row;
    Buffer workspace;
    Tile rows(const Tile& all) const { return all.slice(row, block->size); }
  };
  std::vector<Part> parts_;
};

}  // namespace echocast
