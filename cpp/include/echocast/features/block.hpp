// A feature block turns input rows into features. The engine's loops know blocks by this alone.
#pragma once

#include "echocast/support/tile.hpp"

namespace echocast {

// The memory of a block that does not forget its starting state.
inline constexpr Index never_forgets = Index{1} << 40;

// One step of a single stream, about which tangents are taken.
struct Step {
  const double* input;
  const double* state;  // before the step
  const double* features;
};

class Block {
 public:
  virtual ~Block() = default;

  Index inputs = 0, size = 0, state_size = 0;
  bool recurrent = false;  // each step waits for the last, so only lanes can fill the vectors

  // About how many rows it takes for the starting state to stop mattering. Past `max_rows`
  // rows, the answer may be `never_forgets`.
  virtual Index memory(Index /*max_rows*/) const { return 0; }

  // Multiply-adds for one row, roughly. It decides when threads pay.
  virtual Index cost() const { return size; }

  // Values of workspace for `width` streams and tiles of this stride.
  virtual Index workspace(Index /*width*/, Index /*stride*/) const { return 0; }

  // Runs `width` streams (1 or `lanes`) forward; column t * width + s is step t of stream s.
  // The workspace opens with the state, as state_size rows of `width`. The rest is scratch.
  virtual void advance(const Tile& in, const Tile& out, double* workspace, Index width) const = 0;

  // The same in single precision, where `width` is 1 or `lanes_of<float>`.
  virtual void advance_single(const TileOf<float>&, const TileOf<float>&, float*, Index) const {
    throw std::invalid_argument("this feature block has no single precision");
  }

  template <class T>
  void advance_as(const TileOf<T>& in, const TileOf<T>& out, T* workspace, Index width) const {
    if constexpr (is_single<T>)
      advance_single(in, out, workspace, width);
    else
      advance(in, out, workspace, width);
  }

  // The derivative of one step of `advance`, applied to `lanes` tangents.
  virtual void advance_tangents(const Step& at, const Tile& in, const Tile& out,
                                double* workspace) const = 0;
};

// A block whose one template, `run`, serves both precisions.
template <class Derived>
class DualBlock : public Block {
 public:
  void advance(const Tile& in, const Tile& out, double* workspace, Index width) const final {
    static_cast<const Derived*>(this)->run(in, out, workspace, width);
  }
  void advance_single(const TileOf<float>& in, const TileOf<float>& out, float* workspace,
                      Index width) const final {
    static_cast<const Derived*>(this)->run(in, out, workspace, width);
  }
};

}  // namespace echocast
