// Fits and forecasts every channel of many series, in parallel.
#pragma once

#include "echocast/auto/forecast.hpp"
#include "echocast/auto/phase.hpp"
#include "echocast/auto/summary.hpp"
#include "echocast/support/columns.hpp"

namespace echocast::automatic {

// The channels of one series, which are modelled apart and share its regressors.
struct Channels {
  ConstView values, exog;

  // A channel that is not contiguous is copied to `storage`.
  Series channel(Index c, Vector& storage) const {
    if (values.outerStride() == 1) return {{values.data(), values.rows()}, exog};
    storage = values.col(c);
    return {{storage.data(), storage.size()}, exog};
  }
};

// Returns the blends in consecutive batches. Blend and summary `i * channels + c` are those of
// channel c of series i.
inline std::vector<columns::Column> fit_panel(const std::vector<Channels>& panel, Index channels,
                                              const Settings& settings, Summary* summaries,
                                              Team& team) {
  // Enough batches to keep all threads busy, yet few enough that their columns cost little.
  constexpr Index min_batches = 64, max_batch_size = 1024;
  const Index count = std::ssize(panel) * channels;
  const Index size = std::clamp<Index>(count / min_batches, 1, max_batch_size);
  std::vector<columns::Column> batches(ceil_div(count, size), columns::schema<Blend>());
  team.for_each(std::ssize(batches), [&](Index b) {
    Vector storage;
    for (Index i = b * size; i < std::min(count, (b + 1) * size); ++i) {
      Selection selection =
          select_blend(panel[i / channels].channel(i % channels, storage), settings, team);
      summaries[i] = Summary::of(selection);
      columns::append(batches[b], selection.blend);
    }
    for (columns::Column* array : batches[b].arrays()) array->written.shrink_to_fit();
  });
  return batches;
}

// A fitted series, and the rows at whose end it stands.
struct Position {
  Index owner;  // the number of the fitted series
  Channels training, history;
};

// Calls `visit(i, c, blend, training, history)` for channel c of each position i.
inline void for_each_channel(const columns::Column& blends, const std::vector<Position>& positions,
                             Team& team, const auto& visit) {
  const Index channels = positions[0].training.values.cols();
  team.for_each(std::ssize(positions) * channels, [&](Index job) {
    const Index i = job / channels, c = job % channels;
    const auto& [owner, training, history] = positions[i];
    Blend blend;
    columns::read(blends, owner * channels + c, blend);
    columns::require_intact(blend.is_sound(training.exog.cols()) &&
                            training.values.rows() >= blend.rows_needed());
    require(history.values.rows() >= blend.rows_needed(), "history has too few rows");
    Vector storage[2];
    visit(i, c, blend, training.channel(c, storage[0]), history.channel(c, storage[1]));
  });
}

}  // namespace echocast::automatic
