// The Kalman filter and smoother, on a noisy rotation under a map of 100 units.
#include "echocast/engine/kalman.hpp"

#include <random>

#include "harness.hpp"

using namespace echocast;

static bench::Topic topic("kalman", [] {
  const Index rows = bench::size(100'000, 3000), units = 100, d = 2;
  const double angle = 0.1, noise = 0.05;
  std::minstd_rand random;
  std::normal_distribution<double> normal;
  Matrix clean(rows, d), noisy(rows, d), estimates(rows, d), variances(rows, d);
  for (Index t = 0; t < rows; ++t) {
    clean.row(t) << std::cos(angle * t), std::sin(angle * t);
    for (Index i = 0; i < d; ++i) noisy(t, i) = clean(t, i) + noise * normal(random);
  }

  // The units cost their time, but the linear part is the whole map.
  const Matrix entry = Matrix::Constant(units, d, 0.1);
  Matrix weights = Matrix::Zero(d, units + d), limits(2, d), noises(2, d);
  weights.rightCols(d) << std::cos(angle) - 1, -std::sin(angle), std::sin(angle),
      std::cos(angle) - 1;
  limits << -2, -2, 2, 2;
  noises << noise * noise, noise * noise, 1e-6, 1e-6;
  const kalman::Model model(view(entry), Vector::Zero(units), view(weights), Vector::Zero(d),
                            Scaling::none(d), view(limits), view(noises));
  const double flops = 2.0 * rows * units * (2 * d + d * d + 1);
  const auto error = [&] { return (estimates - clean).norm() / (noisy - clean).norm(); };
  Team team;

  bench::time("Kalman filter, 100 units", flops, [&] {
    kalman::Filter state(model);
    kalman::filter(state, Rows::of(noisy), estimates.data(), variances.data(), team);
  });
  bench::expect("the filter removes most of the noise", error(), 0.15);
  bench::time("Kalman smoother, 100 units", flops,
              [&] { kalman::smooth(model, {Rows::of(noisy)}, estimates.data(), team); });
  bench::expect("the smoother removes more of it", error(), 0.1);
});
