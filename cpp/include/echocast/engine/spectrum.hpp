// Lyapunov exponents of the closed loop, by tangent propagation (Benettin et al. 1980).
#pragma once

#include <random>

#include "echocast/engine/forecast.hpp"

namespace echocast {

// Row b holds the mean logarithmic growth a step of `count` orthogonal tangents over the b-th of
// `stretches` runs of `length` steps. The loop's state is the blocks' states and the next row.
// `row` holds the first row and then any regressors, which stay as they are.
inline Matrix tangent_growth(const Features& features, const Readout& readout,
                             const Scaling& scaling, const Vector& state, const Vector& row,
                             Index count, Index stretches, Index length, Team& team) {
  const Index inputs = features.inputs, fed = readout.size(), states = features.state_size;
  require(state.size() == states && row.size() == inputs && fed <= inputs && count > 0 &&
              count <= states + fed && stretches > 0 && length > 0,
          "the origin does not match the model");
  const Loop loop(features, readout, scaling, 1);
  loop.set_state(0, state.data());
  scaling.load({Rows::of(row.transpose())}, 0, 1, loop.inputs, 1);
  const std::vector<double> regressors(loop.inputs.data + fed, loop.inputs.data + inputs);

  const Streams slopes(features, lanes, 1);
  const TileBuffer changes(fed, lanes);
  Matrix tangents(count, states + fed), growth = Matrix::Zero(stretches, count);
  std::minstd_rand random;
  const auto draw = [&] { return double(random()) / random.max() - 0.5; };
  std::generate_n(tangents.data(), tangents.size(), draw);
  Vector before(states);

  for (Index step = 0; step < stretches * length; ++step) {
    loop.get_state(0, before.data());
    loop.step();
    for (Index base = 0; base < count; base += lanes) {
      auto batch = tangents.middleRows(base, std::min(lanes, count - base));
      for (Index lane = 0; lane < lanes; ++lane) {
        const auto tangent = batch.row(lane % batch.rows());
        slopes.set_state(lane, tangent.data());
        for (Index i = 0; i < inputs; ++i)
          slopes.inputs.row(i)[lane] = i < fed ? tangent(states + i) : 0;
      }
      slopes.advance_tangents({loop.block_inputs().data, before.data(), loop.tile.data});
      changes.matrix().setZero();
      changes.matrix().topRows(readout.increments) =
          slopes.inputs.matrix().topRows(readout.increments);
      add_mix(view(readout.weights), slopes.tile, changes);
      for (Index lane = 0; lane < batch.rows(); ++lane)
        slopes.get_state(lane, batch.row(lane).data());
      batch.rightCols(fed) = changes.matrix().leftCols(batch.rows()).transpose();
    }
    loop.feed_back(fed);
    std::ranges::copy(regressors, loop.inputs.data + fed);  // a baseline overwrites them
    // An output held at a bound does not respond to small changes.
    for (Index i = 0; i < fed; ++i)
      if (loop.inputs.data[i] != loop.outputs.data[i]) tangents.col(states + i).setZero();

    for (Index i = 0; i < count; ++i) {
      auto tangent = tangents.row(i);
      for (Index j = 0; j < 2 * i; ++j)
        tangent -= tangent.dot(tangents.row(j % i)) * tangents.row(j % i);
      const double norm = tangent.norm();
      growth(step / length, i) += std::log(norm) / length;
      if (norm > 0) tangent /= norm;
    }
    team.checkpoint();
  }
  return growth;
}

}  // namespace echocast
