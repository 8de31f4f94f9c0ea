// Blocks in layers: each reads the features of the one before, and all their features are put out.
#pragma once

#include <memory>
#include <vector>

#include "echocast/features/block.hpp"

namespace echocast {

class Chain final : public DualBlock<Chain> {
 public:
  explicit Chain(std::vector<std::shared_ptr<Block>> layers) : layers_(std::move(layers)) {
    require(!layers_.empty() && layers_.front(), "a chain needs at least one block");
    inputs = layers_.front()->inputs;
    for (Index given = inputs; const auto& layer : layers_) {
      require(layer && layer->inputs == given, "each block of a chain must read the one before");
      given = layer->size;
      size += layer->size, state_size += layer->state_size, recurrent |= layer->recurrent;
    }
  }

  // A layer starts to forget only once its inputs are right.
  Index memory(Index max_rows) const override {
    Index rows = 0;
    for (const auto& layer : layers_)
      rows = std::min(rows + layer->memory(max_rows), never_forgets);
    return rows;
  }

  Index cost() const override {
    Index total = 0;
    for (const auto& layer : layers_) total += layer->cost();
    return total;
  }

  // The states of all layers, then a workspace for each.
  Index workspace(Index width, Index stride) const override {
    Index total = round_up(state_size * width, lanes);
    for (const auto& layer : layers_) total += round_up(layer->workspace(width, stride), lanes);
    return total;
  }

  template <class T>
  void run(const TileOf<T>& in, const TileOf<T>& out, T* workspace, Index width) const {
    for_each_layer(in, out, workspace, width,
                   [&](const Block& layer, const TileOf<T>& from, const TileOf<T>& to, T* own) {
                     layer.advance_as(from, to, own, width);
                   });
  }

  void advance_tangents(const Step& at, const Tile& in, const Tile& out,
                        double* workspace) const override {
    Step step = at;
    for_each_layer(in, out, workspace, lanes,
                   [&](const Block& layer, const Tile& from, const Tile& to, double* own) {
                     layer.advance_tangents(step, from, to, own);
                     step = {step.features, step.state + layer.state_size,
                             step.features + layer.size};
                   });
  }

 private:
  // Calls visit(layer, its inputs, its features, its workspace). The engine expects all states side
  // by side, and a layer expects its scratch to follow its own, so each is copied there and back.
  template <class T, class Visit>
  void for_each_layer(TileOf<T> in, const TileOf<T>& out, T* workspace, Index width,
                      Visit&& visit) const {
    T *state = workspace, *own = workspace + round_up(state_size * width, lanes);
    for (Index row = 0; const auto& layer : layers_) {
      const TileOf<T> features = out.slice(row, layer->size);
      std::copy_n(state, layer->state_size * width, own);
      visit(*layer, in, features, own);
      state = std::copy_n(own, layer->state_size * width, state);
      own += round_up(layer->workspace(width, out.stride), lanes);
      in = features, row += layer->size;
    }
  }

  std::vector<std::shared_ptr<Block>> layers_;
};

}  // namespace echocast
