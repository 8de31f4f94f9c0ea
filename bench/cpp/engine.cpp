// The engine's kernels on one core, each checked against plain Eigen.
#include <Eigen/SparseCore>

#include "echocast/engine/fit.hpp"
#include "echocast/engine/forecast.hpp"
#include "echocast/features/chain.hpp"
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

  Weights(Index units, Index per_unit, bool striped, Index inputs = 3)
      : links(units, units),
        input(0.5 * Matrix::Random(units, inputs)),
        bias(Vector::Random(units)) {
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

  std::shared_ptr<Block> block(Activation activation = Activation::tanh) const {
    const std::size_t count = links.nonZeros();
    Links kernel({links.outerIndexPtr(), std::size_t(links.rows() + 1)},
                 {links.innerIndexPtr(), count}, {links.valuePtr(), count});
    return std::make_shared<Reservoir>(std::move(kernel), input, bias, 0.5, activation);
  }

  Eigen::ArrayXd sums(const Vector& state, const Vector& row) const {
    return links * state + input * row + bias;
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
  const Features features({weights.block()});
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
    expected = 0.5 * (expected.array() + weights.sums(expected, rows.row(t)).tanh());
  bench::expect("reservoir, " + shape, (state - expected).norm(), allowed<T>(1e-12));

  const Vector unbounded = Vector::Constant(3, INFINITY);
  const Readout readout(Matrix::Random(3, units) / units, Vector::Zero(3), Scaling::none(3),
                        -unbounded, unbounded, 0);
  Matrix future(bench::size(10'000, 100), 3);
  bench::time("closed loop, " + shape, (flops + 6.0 * units) * future.rows(), [&] {
    forecast<T>(features, {&readout, 1}, Scaling::none(3), {state.transpose(), rows.row(0), {}},
                future.rows(), future.data(), team);
  });
  expected = 0.5 * (state.array() + weights.sums(state, rows.row(0)).tanh());
  bench::expect("closed loop, " + shape,
                (future.row(0).transpose() - readout.weights * expected).norm(), allowed<T>(1e-12));
}

// The open loop through layers of the other activations, which read the errors of a baseline or
// else the rows. Only without a baseline can it run in lanes.
template <class T>
void chain(bool has_baseline) {
  const Index units = 50;
  Weights first(units, 5, true), second(units, 5, false, units);
  first.links *= 0.5;  // a rectifier does not saturate
  const Baseline last_row{Smoother({1}, {1}, -1), Vector::Ones(3)};
  const Features features({std::make_shared<Chain>(std::vector{first.block(Activation::relu),
                                                               second.block(Activation::sigmoid)})},
                          has_baseline ? std::make_shared<Baseline>(last_row) : nullptr);
  const Vector unbounded = Vector::Constant(3, INFINITY);
  const Readout readout(Matrix::Random(3, 2 * units) / units, Vector::Zero(3), Scaling::none(3),
                        -unbounded, unbounded, 0);
  const Matrix rows = Matrix::Random(bench::size(40'000, has_baseline ? 1500 : 12'000), 3);
  const std::string name = (has_baseline ? "two layers on a baseline" : "two layers") + suffix<T>;
  Matrix out(rows.rows(), 3);
  Team team(bench::check_only ? 3 : 1);
  bench::time(name, 2.0 * rows.rows() * units * (units + 19 + 22), [&] {
    Input input = input_of(rows, features);
    predict<T>(features, readout, input, std::array{out.data()}, team);
  });

  Vector states = Vector::Zero(2 * units);
  auto lower = states.head(units), upper = states.tail(units);
  for (Index t = rows.rows() - 1000; t < rows.rows(); ++t) {
    const Vector row = rows.row(t) - double(has_baseline) * rows.row(t - 1);
    lower = 0.5 * (lower.array() + first.sums(lower, row).max(0));
    upper = 0.5 * (upper.array() + 1 / (1 + (-second.sums(upper, lower)).exp()));
  }
  bench::expect(name, (out.bottomRows(1).transpose() - readout.weights * states).norm(),
                allowed<T>(1e-12));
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
  chain<T>(false), chain<T>(true);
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
