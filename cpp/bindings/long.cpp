#include "common.hpp"
#include "echocast/long/shocks.hpp"
#include "echocast/support/products.hpp"

// Inside `long_series`, so that these names meet those of no other binding file.
namespace echocast::long_series::binding {

using bindings::Array, bindings::matrix_of, bindings::vector_of;

inline constexpr Index longest_lag = Index{1} << 32;

// What filter(values, output) makes of a series. Each is too quick to be worth releasing the GIL.
template <class Filter>
Array<> filtered(const Array<>& series, Index lag, Filter&& filter) {
  require(0 < lag && lag <= longest_lag, "a lag must be from 1 to 2^32");
  Array<> result(series.size());
  filter(vector_of(series), Output(result.mutable_data(), series.size()));
  return result;
}

Array<> leaky(const Array<>& x, double span, Index lag, const std::optional<Array<>>& limits) {
  require(span >= 1 && (!limits || limits->size() == x.size()), "the span or limits do not fit");
  return filtered(x, lag, [&](Values in, Output out) {
    leaky_mean(in, span, lag, limits ? limits->data() : nullptr, out);
  });
}

template <void (*filter)(Values, Index, Output)>
Array<> at_lag(const Array<>& x, Index lag) {
  return filtered(x, lag, [&](Values in, Output out) { filter(in, lag, out); });
}

Matrix weighted_gram(const Array<>& features, const Array<>& weights) try {
  constexpr Index chunk = 256;  // samples, so that a tile stays in cache
  const ConstView x = matrix_of(features);
  require(vector_of(weights).size() == x.cols(), "each sample needs a weight");
  const Vector roots = vector_of(weights).cwiseSqrt();
  Matrix gram = Matrix::Zero(x.rows(), x.rows());
  const TileBuffer tile(x.rows(), chunk);
  bindings::run(1, [&](Team&) {
    for (Index first = 0; first < x.cols(); first += chunk) {
      const Index count = std::min(chunk, x.cols() - first);
      tile.matrix().leftCols(count) =
          x.middleCols(first, count) * roots.segment(first, count).asDiagonal();
      tile.matrix().rightCols(chunk - count).setZero();
      add_dots(tile, tile, writable(gram), true);
    }
  });
  return gram.selfadjointView<Eigen::Upper>();
} catch (const std::bad_alloc&) {
  bindings::raise_memory_error(features.shape(0), features.shape(0));
}

}  // namespace echocast::long_series::binding

namespace echocast::bindings {

void register_long(py::module_ module) {
  using namespace long_series;
  module.def("leaky_mean", binding::leaky, "x"_a, "span"_a, "lag"_a = 1, "limits"_a = py::none());
  module.def("moving_mean", binding::at_lag<moving_mean>, "x"_a, "width"_a);
  module.def("moving_median", binding::at_lag<moving_median>, "x"_a, "lag"_a);
  module.def("remove_shocks", binding::at_lag<remove_shocks>, "x"_a, "period"_a);
  module.def("weighted_gram", binding::weighted_gram, "features"_a, "weights"_a);
}

}  // namespace echocast::bindings
