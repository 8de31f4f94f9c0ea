// The map from the user's values to the standardised ones that the engine works on.
#pragma once

#include <cmath>

#include "echocast/support/rows.hpp"
#include "echocast/support/tile.hpp"

namespace echocast {

struct Scaling {
  Vector centre, spread;
  double limit = INFINITY;  // scaled values are clipped to +-limit

  Scaling(Vector centre, Vector spread, double limit = INFINITY)
      : centre(std::move(centre)), spread(std::move(spread)), limit(limit) {
    require(this->centre.size() == this->spread.size() && limit > 0, "the scaling is not valid");
  }
  static Scaling none(Index size) { return {Vector::Zero(size), Vector::Ones(size)}; }

  Index size() const { return centre.size(); }
  double clip(double value) const { return std::clamp(value, -limit, limit); }
  double scale(Index i, double value) const { return clip((value - centre(i)) * (1 / spread(i))); }

  // Scales `count` rows of a table into every `width`-th column of a tile. The table's first
  // column is variable `offset` of this scaling.
  template <class T>
  void load(const Table& table, Index first, Index count, const TileOf<T>& to, Index width,
            Index offset = 0) const {
    for (const Rows& part : table) {
      const bool dense = !is_single<T> && width == 1 && !part.float32 && part.column_stride == 8;
      const Index rows = count / simd::width * simd::width;
      const Index columns = dense && rows ? part.columns / simd::width * simd::width : 0;
      if constexpr (!is_single<T>)
        if (columns > 0) load_squares(part, first, rows, columns, to, offset);
      for (Index c = 0; c < part.columns; ++c) {
        const Index done = c < columns ? rows : 0, variable = offset + c;
        part.read(c, first + done, count - done,
                  [row = to.row(variable) + done, mid = centre(variable),
                   gain = 1 / spread(variable), width, limit = limit](Index i, double value) {
                    row[i * width] = std::min(std::max((value - mid) * gain, -limit), limit);
                  });
      }
      offset += part.columns;
    }
  }

 private:
  // Wide rows are read in order and transposed in registers.
  [[gnu::flatten]] void load_squares(const Rows& part, Index first, Index rows, Index columns,
                                     const Tile& to, Index offset) const {
    using namespace simd;
    const Vector gains = spread.segment(offset, columns).cwiseInverse();
    const Pack low = broadcast(-limit), high = broadcast(limit);
    for (Index r = 0; r < rows; r += width)
      for (Index c = 0; c < columns; c += width) {
        const Pack mid = simd::load(centre.data() + offset + c),
                   gain = simd::load(gains.data() + c);
        Square block;
        unroll<width>([&](auto k) {
          Pack values;
          std::memcpy(&values, part.data + (first + r + k) * part.row_stride + 8 * c,
                      sizeof values);
          block.packet[k] = pmin(pmax(pmul(psub(values, mid), gain), low), high);
        });
        ptranspose(block);
        unroll<width>([&](auto k) { store(to.row(offset + c + k) + r, block.packet[k]); });
      }
  }
};

}  // namespace echocast
