// Pooling alone, on features that equal the inputs.
#include "echocast/engine/pool.hpp"
#include "echocast/features/monomials.hpp"
#include "harness.hpp"

using namespace echocast;

static bench::Topic topic("classify", [] {
  const Index count = bench::size(400, 11), length = 100, channels = 32;
  const Features same({std::make_shared<Monomials>(channels, 1, 1, 2, 1, false, true)});
  const Matrix rows = Matrix::Random(count * length, channels);
  std::vector<Rows> sequences;
  for (Index s = 0; s < count; ++s)
    sequences.push_back(Rows::of(rows.middleRows(s * length, length)));
  Matrix out(count, 2 * pooled_statistics * channels);
  const View view(out.data(), count, out.cols(), Eigen::OuterStride<>(out.cols()));
  Team team(bench::check_only ? 3 : 1);

  bench::time("pooling 32 features, both ways", 2 * 10.0 * rows.size(),
              [&] { pool({same, same}, sequences, view, team); });
  double error = 0;
  for (Index s = 0; s < count; ++s) {
    const auto own = rows.middleRows(s * length, length);
    error += std::abs(out(s, 0) - own.col(0).mean()) +
             std::abs(out(s, pooled_statistics * (channels + 1)) - own.col(1).maxCoeff());
  }
  bench::expect("pooling gives the means and maxima", error, 1e-12);
});
