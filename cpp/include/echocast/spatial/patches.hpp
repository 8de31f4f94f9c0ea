// One model for every patch of a field. The patches run in lanes and meet only through the rows:
// in each step, all of them read the rows so far and write their own sites of the next.
#pragma once

#include <cstdint>
#include <deque>

#include "echocast/features/features.hpp"
#include "echocast/readout/readout.hpp"
#include "echocast/support/team.hpp"

namespace echocast::spatial {

using Places = Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The geometry, as tables with a row for each patch. So any grid or boundary needs no code here.
struct Patches {
  Index columns;  // of a row of the field
  Index lags;     // rows that a patch reads: the latest and those before it
  // The place of each input, from the start of the latest row; negative ones lie in earlier rows.
  Eigen::Map<const Places> reads;
  // The column of each output, or -1 where patches overlap and the other one writes.
  Eigen::Map<const Places> writes;
  ConstView signs;      // a factor for each value that is read; no columns if all are 1
  ConstView constants;  // further inputs, which never change
};

// Calls work(step, task), with all tasks of one step done before the next begins. A step is too
// short to start threads for, so they stay, each with a task of its own. A thread also takes any
// task that nobody has begun, so the job ends however few threads really run.
inline void in_lockstep(Index steps, Index tasks, const std::function<void(Index, Index)>& work,
                        Team& team) {
  std::vector<std::atomic<Index>> begun(tasks);
  std::atomic<Index> done = 0;
  team.for_each(tasks, [&](Index own) {
    for (Index step = 0; step < steps; ++step) {
      for (Index k = 0; k < tasks; ++k) {
        const Index task = (own + k) % tasks;
        if (Index expected = step; begun[task].compare_exchange_strong(expected, step + 1))
          work(step, task), ++done;
      }
      for (team.checkpoint(); done < (step + 1) * tasks; team.checkpoint())
        std::this_thread::yield();
    }
  });
}

class Field {
 public:
  // Blocks that are not `stateful` give the same features whatever they were fed before.
  Field(const Features& features, const Scaling& scaling, const Readout& readout,
        const Patches& patches, bool stateful)
      : features_(features),
        scaling_(scaling),
        readout_(readout),
        patches_(patches),
        stateful_(stateful),
        batches_(ceil_div(patches.reads.rows(), lanes)) {
    const auto& [columns, lags, reads, writes, signs, constants] = patches;
    require(reads.size() > 0 && writes.rows() == reads.rows() && constants.rows() == reads.rows() &&
                signs.rows() == reads.rows() &&
                (signs.cols() == 0 || signs.cols() == reads.cols()) &&
                reads.cols() + constants.cols() == features.inputs &&
                scaling.size() == features.inputs && readout.weights.cols() == features.size &&
                writes.cols() == readout.size() && readout.size() > 0 &&
                readout.increments <= features.inputs,
            "the patches do not match the model");
    require(lags > 0 && reads.minCoeff() >= (1 - lags) * columns && reads.maxCoeff() < columns &&
                writes.minCoeff() >= -1 && writes.maxCoeff() < columns,
            "the patches do not lie within the field");
    const double cost = double(batches_) * lanes * (features.cost + features.size * readout.size());
    tasks_ = Index(std::clamp<double>(cost / min_step_cost, 1, batches_));
  }

  // Feeds `warm_up` rows and then `steps` more, from row lags - 1 on, for each of `count` runs.
  // What those `steps` rows predict goes to `out`. If that is the row after the first of them, the
  // loop is closed, and any column that no patch writes stays as given. The strides lie between
  // runs.
  void run(const double* rows, Index stride, double* out, Index out_stride, Index count,
           Index warm_up, Index steps, Team& team) const {
    // Whole runs suit threads best, as they never wait for each other.
    const bool splits_steps = count < team.threads() && tasks_ > 1;
    const Index tasks = splits_steps ? std::min<Index>(tasks_, team.threads()) : 1;
    const auto run_one = [&](Index i) {
      std::deque<Batch> batches;
      while (std::ssize(batches) < (stateful_ ? batches_ : tasks))
        batches.emplace_back(features_, readout_.size());
      const auto work = [&](Index t, Index task) {
        const Index columns = patches_.columns;
        const double* row = rows + i * stride + (patches_.lags - 1 + t) * columns;
        double* next = t < warm_up ? nullptr : out + i * out_stride + (t - warm_up) * columns;
        for (Index b = batches_ * task / tasks; b < batches_ * (task + 1) / tasks; ++b) {
          if (b % 64 == 63) team.checkpoint();
          step(batches[stateful_ ? b : task], b * lanes, row, next);
        }
      };
      in_lockstep(warm_up + steps, tasks, work, team);
    };
    team.for_each(count, run_one, splits_steps);
  }

 private:
  // Multiply-adds that pay for waiting for another thread after each step.
  static constexpr double min_step_cost = 1e5;

  struct Batch : Streams {
    Batch(const Features& features, Index outputs)
        : Streams(features, lanes, 1), outputs(outputs, lanes) {}
    const TileBuffer outputs;
  };

  void step(const Batch& batch, Index first, const double* row, double* next) const {
    const Index used = std::min(lanes, patches_.reads.rows() - first), read = patches_.reads.cols();
    for (Index i = 0; i < features_.inputs; ++i) {
      const double centre = scaling_.centre(i), gain = 1 / scaling_.spread(i);
      for (Index lane = 0; lane < lanes; ++lane) {
        const Index patch = first + std::min(lane, used - 1);
        double value =
            i < read ? row[patches_.reads(patch, i)] : patches_.constants(patch, i - read);
        if (i < patches_.signs.cols()) value *= patches_.signs(patch, i);
        batch.inputs.row(i)[lane] = (value - centre) * gain;
      }
    }
    batch.advance(0, lanes);
    if (!next) return;
    readout_.apply(batch.inputs, batch.tile, batch.outputs);
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index i = 0; lane < used && i < readout_.size(); ++i)
        if (const Index column = patches_.writes(first + lane, i); column >= 0)
          next[column] = readout_.restore(i, batch.outputs.row(i)[lane]);
      // Even blocks without memory keep a NaN, which would reach the lane's next patch.
      if (!stateful_ && !std::isfinite(batch.outputs.row(0)[lane]))
        batch.set_state(lane, std::vector<double>(features_.state_size).data());
    }
  }

  const Features& features_;
  const Scaling& scaling_;
  const Readout& readout_;
  Patches patches_;
  bool stateful_;
  Index batches_, tasks_;
};

}  // namespace echocast::spatial
