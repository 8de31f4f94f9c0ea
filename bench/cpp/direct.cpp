// The kernels of DirectForecaster: the Gram matrix of windows, and daily profiles.
#include "echocast/direct/lagged_products.hpp"
#include "echocast/direct/profiles.hpp"
#include "harness.hpp"

namespace {

using namespace echocast;

void window_gram(double forgetting) {
  const Index rows = bench::size(1'000'000, 3000), lags = bench::size(336, 30), width = lags + 7;
  const Matrix series = Matrix::Random(rows, 1);
  const std::string name = forgetting < 1 ? "Gram of windows, forgetting" : "Gram of windows";
  Matrix gram(lags, width);
  Team team;
  bench::time(name, 2.0 * rows * width, [&] {
    direct::window_gram({{Rows::of(series), 0, 1}}, forgetting, writable(gram), team);
  });
  double corner = 0;  // every other entry goes into it
  for (Index t = 0; t + width <= rows; ++t)
    corner = forgetting * corner +
             (series(t + lags - 1) - series(t)) * (series(t + width - 1) - series(t));
  bench::expect(name, std::abs(gram(lags - 1, width - 1) / corner - 1), 1e-9);
}

void profiles() {
  const Index columns = 256, harmonics = 6, repeats = bench::size(1000, 1);
  const direct::Profiles block(3, {2}, harmonics);
  const TileBuffer in(3, columns), out(block.size, columns);
  for (Index t = 0; t < columns; ++t) in.matrix().col(t) << std::cos(t), std::sin(t), t % 5;
  bench::time("daily profiles, 6 harmonics", 6.0 * harmonics * columns * repeats, [&] {
    for (Index i = 0; i < repeats; ++i) block.advance(in, out, nullptr, 1);
  });
  double error = 0;
  for (Index t = 0; t < columns; ++t)
    error += std::abs(out.row(block.size - 1)[t] - t % 5 * std::sin(harmonics * t)) / columns;
  bench::expect("daily profiles", error, 1e-13);
}

const bench::Topic topic("direct", [] { window_gram(1), window_gram(0.999), profiles(); });

}  // namespace
