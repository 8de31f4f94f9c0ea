// The closed loop: the leading outputs of each step are the leading inputs of the next.
#pragma once

#include "echocast/engine/predict.hpp"

namespace echocast {

// Streams that take one step at a time, through the features and the readout.
template <class T>
class LoopOf : public StreamsOf<T> {
 public:
  using StreamsOf<T>::inputs, StreamsOf<T>::tile, StreamsOf<T>::width;

  LoopOf(const Features& features, const Readout& readout, const Scaling& scaling, Index width)
      : StreamsOf<T>(features, width, 1),
        outputs(readout.size(), width),
        readout(readout),
        scaling(scaling),
        columns_(is_small(readout, width) ? readout.weights.cols() + 1 : 0, lanes_of<T>) {
    check_fits(readout, features);
    require(scaling.size() == features.inputs, "the scaling does not match the features");
    if (columns_.rows > 0)
      columns_.matrix().leftCols(readout.size()) << readout.weights.transpose().cast<T>(),
          readout.intercept.transpose().cast<T>();
  }

  void step() const {
    this->advance(0, width);
    columns_.rows > 0 ? read_out_by_columns() : readout.apply(inputs, tile, outputs);
  }

  void feed_back(Index count) const {
    for (Index i = 0; i < count; ++i)
      for (Index lane = 0; lane < width; ++lane)
        inputs.row(i)[lane] = scaling.clip(readout.bound(i, outputs.row(i)[lane]));
  }

  const TileBufferOf<T> outputs;
  const Readout& readout;
  const Scaling& scaling;

 private:
  // With more features than this, dot products are quicker than `read_out_by_columns`.
  static constexpr Index max_small_features = 64;

  static bool is_small(const Readout& readout, Index width) {
    return width == 1 && readout.size() <= simd::width_of<T> &&
           readout.weights.cols() <= max_small_features;
  }

  // Dot products would load as vectors the features that were just stored one by one, which stalls.
  // Here all the outputs share one vector instead.
  void read_out_by_columns() const {
    using namespace simd;
    const Index count = columns_.rows - 1;
    PackOf<T> sums[4] = {load(columns_.row(count)), broadcast<PackOf<T>>(0),
                         broadcast<PackOf<T>>(0), broadcast<PackOf<T>>(0)};
    const auto add = [&](Index r, PackOf<T>& sum) {
      sum = pmadd(broadcast<PackOf<T>>(tile.data[r]), load(columns_.row(r)), sum);
    };
    Index r = 0;
    for (; r + 4 <= count; r += 4) unroll<4>([&](auto k) { add(r + k, sums[k]); });
    unroll<3>([&](auto k) { r + k < count ? add(r + k, sums[k]) : void(); });
    store(outputs.data, padd(padd(sums[0], sums[1]), padd(sums[2], sums[3])));
    for (Index i = 0; i < readout.increments; ++i) outputs.data[i] += inputs.data[i];
  }

  const TileBufferOf<T>
      columns_;  // of a small readout: the weights of each feature, then the intercept
};

using Loop = LoopOf<double>;

// Where forecasts start: for each, a state and the row that comes after it.
struct Origins {
  Matrix states, rows;
  std::vector<Table> regressors;  // the inputs that are not fed back, a row for each step; or none
};

// With fewer origins, most lanes would be empty, and one run after another is quicker.
inline constexpr Index min_origins_in_lanes = 5;

// Runs each candidate readout from each origin, with the origins in lanes. `out` receives
// readouts x origins x steps x outputs values.
template <class T = double>
void forecast(const Features& features, std::span<const Readout> readouts, const Scaling& scaling,
              const Origins& origins, Index steps, double* out, Team& team) {
  const Index count = origins.rows.rows(), fed = origins.rows.cols(), size = readouts[0].size();
  const bool has_regressors = fed < features.inputs;
  require(origins.states.rows() == count && origins.states.cols() == features.state_size &&
              fed <= std::min(size, features.inputs) &&
              std::ranges::all_of(readouts, [&](auto& other) { return other.size() == size; }) &&
              std::ssize(origins.regressors) == (has_regressors ? count : 0) &&
              std::ranges::all_of(origins.regressors,
                                  [&](const Table& table) {
                                    return has_shape(table, steps, features.inputs - fed);
                                  }),
          "the origins do not match the model");

  const Index width = count < min_origins_in_lanes ? 1 : lanes_of<T>,
              batches = ceil_div(count, width);
  const Index jobs = batches * std::ssize(readouts);
  const double work =
      double(jobs) * width * steps * (features.cost + features.size * size + row_overhead);
  const Index tasks = std::min<double>(jobs, work / min_task_cost + 1);
  team.for_each(tasks, [&](Index task) {
    for (Index job = jobs * task / tasks; job < jobs * (task + 1) / tasks; ++job) {
      const LoopOf<T> loop(features, readouts[job / batches], scaling, width);
      const Index base = job % batches * width, used = std::min(width, count - base);
      double* const first = out + (job / batches * count + base) * steps * size;
      for (Index lane = 0; lane < used; ++lane) {
        loop.set_state(lane, origins.states.row(base + lane).data());
        for (Index i = 0; i < fed; ++i)
          loop.inputs.row(i)[lane] = scaling.scale(i, origins.rows(base + lane, i));
      }
      for (Index step = 0; step < steps; ++step) {
        for (Index lane = 0; has_regressors && lane < used; ++lane)
          scaling.load(origins.regressors[base + lane], step, 1, loop.inputs.window(lane, 1), width,
                       fed);
        loop.step();
        for (Index lane = 0; lane < used; ++lane)
          for (Index i = 0; i < size; ++i)
            first[(lane * steps + step) * size + i] =
                loop.readout.restore(i, loop.outputs.row(i)[lane]);
        loop.feed_back(fed);
        if (step % 128 == 127) team.checkpoint();
      }
    }
  });
}

}  // namespace echocast
