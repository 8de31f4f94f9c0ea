// Both layouts of scattered weights, whichever of them this instruction set would choose.
#include "echocast/features/scattered.hpp"

#include <random>

#include "harness.hpp"

namespace {

using namespace echocast;
using std::to_string;

template <class Layout, class Scalar>
void product(const std::string& layout, Index units, double density) {
  std::minstd_rand random;
  std::uniform_real_distribution<> uniform;
  std::vector<std::int64_t> offsets{0}, columns;
  std::vector<double> values, expected(units);
  std::vector<Scalar> state(round_up(units, 8) + 8), sums(state.size());
  for (Scalar& value : state) value = uniform(random);
  for (Index row = 0; row < units; ++row, offsets.push_back(columns.size()))
    for (Index column = 0; column < units; ++column)
      if (uniform(random) < density) {
        columns.push_back(column), values.push_back(uniform(random) - 0.5);
        expected[row] += values.back() * state[column];
      }

  const Layout links({offsets, columns, values});
  const std::string name =
      layout + " links, " + to_string(units) + " units, float" + to_string(8 * sizeof(Scalar));
  const Index repeats = bench::size(1000, 1);
  bench::time(name, 2.0 * values.size() * repeats, [&] {
    for (Index i = 0; i < repeats; ++i)
      std::ranges::fill(sums, 0), links.add_product(state.data(), sums.data());
  });
  double error = 0;
  for (Index row = 0; row < units; ++row) error += std::abs(sums[row] - expected[row]) / units;
  bench::expect(name, error, 10 * std::numeric_limits<Scalar>::epsilon());
}

const bench::Topic topic("scattered", [] {
  for (const Index units : {5, 100, 500}) {
    if (units < 8 && !bench::check_only) continue;
    product<SortedLinks, double>("sorted", units, 0.1);
    product<SortedLinks, float>("sorted", units, 0.1);
    product<WindowedLinks, double>("windowed", units, 0.1);
    product<WindowedLinks, float>("windowed", units, 0.1);
  }
});

}  // namespace
