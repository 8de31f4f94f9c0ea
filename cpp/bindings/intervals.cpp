#include "echocast/intervals.hpp"

#include "common.hpp"

namespace echocast::bindings {

void register_intervals(py::module_ module) {
  module.def(
      "error_quantiles",
      [](const Array<>& errors, const Array<>& probability_array, Index horizon, Index span) {
        require(errors.ndim() == 3, "errors must be (origins, steps, channels)");
        require(horizon > 0 && span > 0, "horizon and span must be at least 1");
        const Vector probabilities = vector_of(probability_array);
        const Index origins = errors.shape(0), steps = errors.shape(1), channels = errors.shape(2);
        Array<> result({probabilities.size(), horizon, channels});
        const double* const in = errors.data();
        double* const out = result.mutable_data();
        run(1, [&](Team& team) {
          Matrix channel(origins, steps);
          team.for_each(channels, [&](Index c) {
            for (Index i = 0; i < channel.size(); ++i) channel.data()[i] = in[i * channels + c];
            const Matrix offsets = intervals::error_quantiles(
                {channel.data(), origins, steps, Eigen::OuterStride<>(steps)}, probabilities,
                horizon, span);
            for (Index i = 0; i < offsets.size(); ++i) out[i * channels + c] = offsets.data()[i];
          });
        });
        return result;
      },
      "errors"_a, "probabilities"_a, "horizon"_a, "span"_a);
}

}  // namespace echocast::bindings
