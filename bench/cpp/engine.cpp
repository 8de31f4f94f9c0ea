// The engine's kernels on one core, each checked against plain Eigen.
#include <Eigen/SparseCore>

#include "echocast/engine/fit.hpp"
#include "echocast/engine/forecast.hpp"
#include "echocast/features/fourier.hpp"
#include "echocast/features/monomials.hpp"
#include "echocast/features/reservoir.hpp"
#include "echocast/readout/ridge.hpp"
#include "harness.hpp"

namespace {

using namespace echocast;
using std::to_string;

struct Weights {
  Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t> links;
  Matrix input;
  Vector bias;

  Weights(Index units, Index per_unit, bool striped)
      : links(units, units), input(0.5 * Matrix::Random(units, 3)), bias(Vector::Random(units)) {
    std::vector<Eigen::Triplet<double, std::int64_t>> entries;
    std::minstd_rand random;
    const Index stretch = units / per_unit;
    for (Index first = 0; first < units; first += 8)
      for (Index slot = 0; slot < per_unit; ++slot)
        for (Index row = first, source = random() % stretch; row < std::min(first + 8, units);
             ++row) {
          const Index column =
              slot * stretch + (striped ? source + row - first : random() % stretch);
          entries.emplace_back(row, column % units,
                               1.5 * Vector::Random(1)(0) / std::sqrt(per_unit));
        }
    links.setFromTriplets(entries.begin(), entries.end());
  }

  Features features() const {
    const std::size_t count = links.nonZeros();
    Links kernel({links.outerIndexPtr(), std::size_t(links.rows() + 1)},
                 {links.innerIndexPtr(), count}, {links.valuePtr(), count});
    return Features({std::make_shared<Reservoir>(std::move(kernel), input, bias, 0.5)});
  }
};

Input input_of(const Matrix& rows, const Features& features) {
  return {{{Rows::of(rows)}}, Scaling::none(rows.cols()), Matrix::Zero(1, features.state_size)};
}

// Single precision has rows of its own, and a looser tolerance.
template <class T>
const std::string suffix = is_single<T> ? ", float32" : "";
template <class T>
constexpr double allowed(double in_double) {
  return is_single<T> ? 1e-4 : in_double;
}

template <class T>
void reservoir(Index units, Index per_unit, bool striped) {
  const Weights weights(units, per_unit, striped);
  const Features features = weights.features();
  const Matrix rows = Matrix::Random(bench::size(40'000, 12'000), 3);
  const std::string shape = to_string(units) + " x " + to_string(per_unit) +
                            (striped ? " links" : " links, any pattern") + suffix<T>;
  const double flops = 2.0 * units * (per_unit + 3 + 22);  // tanh takes about 22 multiply-adds
  Team team(bench::check_only ? 3 : 1);

  Vector state;
  bench::time("reservoir in lanes, " + shape, flops * rows.rows(), [&] {
    Input input = input_of(rows, features);
    advance<T>(features, input, team);
    state = input.states.row(0);
  });
  Vector expected = Vector::Zero(units);
  for (Index t = rows.rows() - 1000; t < rows.rows(); ++t)
    expected = 0.5 * (expected.array() + (weights.links * expected +
                                          weights.input * rows.row(t).transpose() + weights.bias)
                                             .array()
                                             .tanh());
  bench::expect("reservoir, " + shape, (state - expected).norm(), allowed<T>(1e-12));

  const Vector unbounded = Vector::Constant(3, INFINITY);
  const Readout readout(Matrix::Random(3, units) / units, Vector::Zero(3), Scaling::none(3),
                        -unbounded, unbounded, 0);
  Matrix future(bench::size(10'000, 100), 3);
  bench::time("closed loop, " + shape, (flops + 6.0 * units) * future.rows(), [&] {
    forecast<T>(features, {&readout, 1}, Scaling::none(3), {state.transpose(), rows.row(0), {}},
                future.rows(), future.data(), team);
  });
  expected = 0.5 * (state.array() +
                    (weights.links * state + weights.input * rows.row(0).transpose() + weights.bias)
                        .array()
                        .tanh());
  bench::expect("closed loop, " + shape,
                (future.row(0).transpose() - readout.weights * expected).norm(), allowed<T>(1e-12));
}

template <class T>
void least_squares(Index size, bool factored) {
  const Features features({std::make_shared<Monomials>(size, 1, 1, 2, 1, false, true)});
  const Matrix rows = Matrix::Random(bench::size(size < 200 ? 40'000 : 8000, 6000), size);
  const Vector truth = Vector::Random(size);
  const Matrix wanted = rows * truth;
  const std::string name =
      (factored ? "QR, " : "Gram, ") + to_string(size) + " features" + suffix<T>;
  Team team(bench::check_only ? 3 : 1);

  Moments moments(0, factored);
  bench::time(name, (factored ? 2.0 : 1.0) * rows.rows() * size * size, [&] {
    Input input = input_of(rows, features);
    moments = Moments(size + 1, factored);
    accumulate<T>(
        features, input,
        {.sequences = {{Rows::of(wanted)}}, .scaling = Scaling::none(1), .single_products = true},
        moments, team);
  });
  Affine fit;
  bench::time("ridge solve from " + name, (factored ? 2.0 : 1.0) / 3 * size * size * size,
              [&] { fit = solve_ridge(moments, size, 1e-9, true, team); });
  bench::expect(name, (fit.weights.transpose() - truth).norm(), allowed<T>(1e-9));
}

// `last` gives the last feature from the last two rows.
template <class T, class Last>
void block(std::string name, std::shared_ptr<Block> kernel, double flops, Last last) {
  name += suffix<T>;
  const Features features({kernel});
  const Matrix rows = Matrix::Random(bench::size(200'000, 500), 3);
  Team team;
  bench::time(name, flops * rows.rows(), [&] {
    Input input = input_of(rows, features);
    advance<T>(features, input, team);
  });
  const Matrix two = rows.topRows(2);
  MatrixOf<T> out(2, features.size);
  Input input = input_of(two, features);
  transform<T>(features, input, std::array{out.data()}, team);
  bench::expect(name, std::abs(out(1, features.size - 1) - last(two(0, 2), two(1, 2))),
                allowed<T>(1e-13));
}

template <class T>
void kernels() {
  for (const bool striped : {true, false}) {
    reservoir<T>(100, 10, striped);
    if (!bench::check_only) reservoir<T>(500, 50, striped), reservoir<T>(1000, 10, striped);
  }
  for (const bool factored : {false, true})
    for (const Index size : {28, 101, 500, 1000})
      if ((size < 200 || !bench::check_only) && !(factored && is_single<T>))
        least_squares<T>(size, factored);
  block<T>("monomials, 2 taps of 3 channels to degree 4",
           std::make_shared<Monomials>(3, 2, 1, 2, 4, true, true), 203,
           [](double before, double) { return std::pow(before, 4); });
  block<T>("Fourier, 8 harmonics of 3 channels", std::make_shared<Fourier>(3, 8), 3 * (8 * 6 + 80),
           [](double, double now) { return std::cos(16 * std::numbers::pi * now); });
}

const bench::Topic topic("engine", [] { kernels<double>(), kernels<float>(); });

}  // namespace
