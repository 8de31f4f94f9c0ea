// The map between the user's units and the engine's.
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
  void load(const Table& table, Index first, Index count, const Tile& to, Index width,
            Index offset = 0) const {
    Index variable = offset;
    for (const Rows& part : table)
      for (Index c = 0; c < part.columns; ++c, ++variable)
        part.read(c, first, count,
                  [row = to.row(variable), mid = centre(variable), gain = 1 / spread(variable),
                   width, limit = limit](Index i, double value) {
                    row[i * width] = std::min(std::max((value - mid) * gain, -limit), limit);
                  });
  }
};

}  // namespace echocast
