// Learns Lorenz-63 with a next-generation reservoir and forecasts it, without Python.
#include <cstdio>

#include "echocast/datasets.hpp"
#include "echocast/engine/fit.hpp"
#include "echocast/engine/forecast.hpp"
#include "echocast/features/monomials.hpp"
#include "echocast/readout/ridge.hpp"
#include "echocast/support/summary.hpp"

using namespace echocast;

int main() {
  const Index rows = 4000, horizon = 200, channels = 3;
  Team team(2);
  const auto field = [](const datasets::Point& p) {
    return datasets::lorenz63(p, 10, 28, 8.0 / 3);
  };
  const Matrix series =
      datasets::flow(datasets::Point(-8, 7, 27), rows + horizon, 0.02, 8, field, team);

  // Every monomial of the current row up to degree 5, on standardised data.
  const Features features({std::make_shared<Monomials>(channels, 1, 1, 2, 5, false, true)});
  const Matrix summary = summarise({Rows::of(series.topRows(rows))}, team);
  const Scaling scaling(summary.row(0), summary.row(1));

  Input input{
      {{Rows::of(series.topRows(rows - 1))}}, scaling, Matrix::Zero(1, features.state_size)};
  const Targets targets{{{Rows::of(series.middleRows(1, rows - 1))}}, scaling, channels};
  Moments moments(features.size + channels, /*factored=*/true);
  accumulate(features, input, targets, moments, team);
  const Affine fit = solve_ridge(moments, features.size, 1e-14, true, team);

  const Vector unbounded = Vector::Constant(channels, INFINITY);
  const Readout readout(fit.weights, fit.intercept, scaling, -unbounded, unbounded, channels);
  Matrix future(horizon, channels);
  forecast(features, {&readout, 1}, scaling, {input.states, series.row(rows - 1), {}}, horizon,
           future.data(), team);

  const double error = (future - series.bottomRows(horizon)).cwiseAbs().maxCoeff();
  std::printf("Largest error over %td steps: %.1e\n", horizon, error);
  return error < 0.1 ? 0 : 1;
}
