// The kernels of linear recurrent networks, on eight sines.
#include "echocast/lrnn/ranking.hpp"
#include "echocast/lrnn/refine.hpp"
#include "harness.hpp"

using namespace echocast;
using namespace echocast::lrnn;

static bench::Topic topic("lrnn", [] {
  const Index steps = bench::size(100'000, 300), pairs = 8, states = 2 * pairs;
  JordanBlocks blocks, detuned;
  Matrix series = Matrix::Zero(steps, 1);
  for (Index k = 1; k <= pairs; ++k) {
    blocks.push_back({std::polar(1.0, 0.11 * k)});
    detuned.push_back({std::polar(1.0, 0.11 * k + 0.1 / steps)});
    for (Index t = 0; t < steps; ++t) series(t) += std::sin(0.11 * k * t);
  }
  const Sequences sequences{view(series)};
  const Trajectories trajectories(blocks, steps);
  const auto qr_flops = [&](double columns) { return 2 * steps * columns * columns; };
  Team team;

  Matrix readout, path(steps, 1);
  bench::time("lrnn readout, 16 states", qr_flops(states + 1), [&] {
    readout = Projection(trajectories, view(series), rounding_ridge, team).weights().transpose();
  });
  bench::time("lrnn rollout, 16 states", 5.0 * steps * states,
              [&] { roll_out(trajectories, view(readout), 0, writable(path), team); });
  bench::expect("lrnn rollout gives the series", (path - series).cwiseAbs().maxCoeff(), 1e-8);

  Vector losses;
  bench::time("lrnn ranking, 8 blocks", qr_flops(states + 1),
              [&] { losses = omission_losses(blocks, sequences, 1e-12, team); });
  bench::expect("lrnn omitting a sine loses its power",
                (losses.array() / steps - 0.5).abs().maxCoeff(), 0.05);

  bench::time("lrnn Jacobian, 16 parameters", qr_flops(2 * states + 1),
              [&] { Linearisation(detuned, sequences, team); });
  const BlockFit fit = refine(detuned, sequences, {.rounding = 1e-20 * steps}, team);
  bench::expect("lrnn refinement finds the frequencies",
                std::abs(fit.blocks.back().value - blocks.back().value), 1e-12);
});
