// Recursive least squares, checked against a ridge regression on all the samples but the last.
#include "echocast/readout/online.hpp"

#include "harness.hpp"

using namespace echocast;

static bench::Topic topic("online", [] {
  const Index rows = bench::size(5000, 300), features = bench::size(500, 50);
  const Matrix samples = Matrix::Random(rows, features + 1);
  Matrix predictions(rows, 1);
  Moments moments(features + 1, false);
  Team team;
  bench::time("Online least squares, 500 features", 3.0 * rows * features * features, [&] {
    OnlineRidge ridge({features + 1, false}, {Vector::Ones(features), {}, 0.1, 1}, 0, team);
    ridge.run(view(samples), writable(predictions), team);
    moments = ridge.moments(team);
  });
  const Affine fit = solve_ridge(moments, features, 0.1, false, team);
  const double refit = fit.weights.row(0).dot(samples.row(rows - 1).head(features));
  bench::expect("online learning equals a refit",
                std::abs(predictions(rows - 1, 0) - refit - fit.intercept(0)), 1e-10);
});
