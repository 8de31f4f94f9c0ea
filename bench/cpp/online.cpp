// Recursive least squares, checked against a ridge regression on all the samples but the last.
#include "echocast/readout/online.hpp"

#include "harness.hpp"

namespace {

using namespace echocast;

// With forgetting the ridge fades within a block, so a refit agrees only if the ridge is tiny.
void learn(const std::string& name, bool factored, double penalty, double forgetting) {
  const Index rows = bench::size(5000, 600), features = bench::size(500, 170);
  const Matrix samples = Matrix::Random(rows, features + 1);
  Matrix predictions(rows, 1);
  Moments moments(features + 1, factored);
  Team team(bench::check_only ? 2 : 1);
  bench::time(name + ", 500 features", 3.0 * rows * features * features, [&] {
    OnlineRidge ridge({features + 1, factored}, {Vector::Ones(features), {}, penalty, forgetting},
                      0, team);
    ridge.run(view(samples), writable(predictions), team);
    moments = ridge.moments(team);
  });
  const Affine fit = solve_ridge(moments, features, penalty, false, team);
  const double refit = fit.weights.row(0).dot(samples.row(rows - 1).head(features));
  bench::expect(name, std::abs(predictions(rows - 1, 0) - refit - fit.intercept(0)), 1e-10);
}

const bench::Topic topic("online", [] {
  learn("Online least squares", false, 0.1, 1);
  learn("Online least squares by QR, forgetting", true, 1e-10, 0.999);
});

}  // namespace
