#include "common.hpp"
#include "echocast/measures/divergence_curve.hpp"
#include "echocast/measures/hurst.hpp"
#include "echocast/measures/jacobians.hpp"
#include "echocast/measures/neighbours.hpp"
#include "echocast/measures/pairs.hpp"
#include "echocast/measures/patterns.hpp"

namespace echocast::bindings {
namespace {

using namespace measures;

// A (channels, time) array, the number of delays and the lag.
using Embedding = std::tuple<Array<>, Index, Index>;

DelayVectors delay_vectors_of(const Embedding& embedding) {
  const auto& [channels, dim, lag] = embedding;
  return {matrix_of(channels), dim, lag};
}

template <class T>
std::span<const T> values_of(const Array<T>& array) {
  return {array.data(), size_t(array.size())};
}

}  // namespace

void register_measures(py::module_ module) {
  module.def("count_pairs", [](const Embedding& embedding, const Array<>& radii, Index theiler,
                               bool maximum, int threads) {
    const DelayVectors points = delay_vectors_of(embedding);
    const auto count = maximum ? count_pairs<Norm::maximum> : count_pairs<Norm::euclidean>;
    return run(threads, [&](Team& team) { return count(points, values_of(radii), theiler, team); });
  });

  module.def("ordinal_patterns", [](const Embedding& embedding, bool counted) {
    const DelayVectors points = delay_vectors_of(embedding);
    const OrdinalPatterns patterns(points);
    return run(1,
               [&](Team& team) { return counted ? patterns.counts(team) : patterns.codes(team); });
  });

  module.def("nearest_neighbours",
             [](const Embedding& embedding, const Array<Index>& library,
                const Array<Index>& queries, Index count, Index theiler, int threads) {
               const DelayVectors points = delay_vectors_of(embedding);
               return run(threads, [&](Team& team) {
                 return nearest_neighbours(points, values_of(library), values_of(queries), count,
                                           theiler, team);
               });
             });

  module.def("follow_neighbours",
             [](const Embedding& embedding, const Array<Index>& references, TimeRows neighbours,
                Index horizon, double floor, double far, Index groups, int threads) {
               const DelayVectors points = delay_vectors_of(embedding);
               auto [log_distance, parted] = run(threads, [&](Team& team) {
                 return follow_neighbours(points, values_of(references), neighbours, horizon, floor,
                                          far, groups, team);
               });
               return std::pair(std::move(log_distance), std::move(parted));
             });

  module.def("local_jacobians", [](const Embedding& embedding, const Array<Index>& times,
                                   TimeRows neighbours, double width, double ridge, int threads) {
    const DelayVectors points = delay_vectors_of(embedding);
    auto [jacobians, errors] = run(threads, [&](Team& team) {
      return local_jacobians(points, values_of(times), neighbours, width, ridge, team);
    });
    return std::pair(std::move(jacobians), std::move(errors));
  });

  module.def("log_stretches", [](const Array<>& jacobians, Index dim, Index count) {
    const ConstView rows = matrix_of(jacobians);
    return run(1, [&](Team& team) { return log_stretches(rows, dim, count, team); });
  });

  module.def("window_statistics", [](const Array<>& channels, Index size) {
    const ConstView rows = matrix_of(channels);
    const WindowStatistics statistics =
        run(1, [&](Team& team) { return window_statistics(rows, size, team); });
    return std::pair(statistics.rescaled_range, statistics.fluctuation);
  });

  module.def("prefix_rescaled_ranges", [](const Array<>& series) {
    return run(1, [&](Team& team) { return prefix_rescaled_ranges(values_of(series), team); });
  });
}

}  // namespace echocast::bindings
