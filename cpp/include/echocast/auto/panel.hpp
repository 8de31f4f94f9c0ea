// Fits and forecasts every channel of many series, in parallel.
#pragma once

#include "echocast/auto/forecast.hpp"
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

// One series to forecast.
struct Request {
  Index owner;  // the number of the fitted series
  Channels training, history;
  ConstView future;  // the regressors over the horizon
};

// Fills `out`, of shape (1 + probabilities, requests, horizon, channels).
inline void forecast_panel(const columns::Column& blends, const std::vector<Request>& requests,
                           Index channels, const Vector& probabilities, bool hybrid,
                           const Draws& draws, double* out, Team& team) {
  const Index count = std::ssize(requests);
  team.for_each(count * channels, [&](Index job) {
    const Index i = job / channels, c = job % channels;
    const auto& [owner, training, history, future] = requests[i];
    Blend blend;
    columns::read(blends, owner * channels + c, blend);
    columns::require_intact(blend.is_sound(future.cols()) &&
                            training.values.rows() >= blend.rows_needed());
    Vector storage[2];
    const Matrix lines = forecast_with_quantiles(blend, training.channel(c, storage[0]),
                                                 history.channel(c, storage[1]), future,
                                                 probabilities, hybrid, draws, team);
    for (Index line = 0; line < lines.rows(); ++line)
      for (Index h = 0; h < lines.cols(); ++h)
        out[((line * count + i) * lines.cols() + h) * channels + c] = lines(line, h);
  });
}

}  // namespace echocast::automatic
