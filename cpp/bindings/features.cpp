#include "common.hpp"
#include "echocast/features/baseline.hpp"
#include "echocast/features/chain.hpp"
#include "echocast/features/fourier.hpp"
#include "echocast/features/monomials.hpp"
#include "echocast/features/reservoir.hpp"
#include "echocast/features/spectral_radius.hpp"

namespace echocast::bindings {
namespace {

using Indices = Array<std::int64_t>;

Links links_of(const Indices& offsets, const Indices& columns, const Array<>& values) {
  return {{offsets.data(), std::size_t(offsets.size())},
          {columns.data(), std::size_t(columns.size())},
          {values.data(), std::size_t(values.size())}};
}

Array<> backward(const Monomials& block, const Array<>& rows, const Array<>& upstream,
                 int threads) {
  require(rows.ndim() == 3 && upstream.ndim() == 3 && rows.shape(0) == upstream.shape(0) &&
              rows.shape(1) == upstream.shape(1) + block.depth() && rows.shape(2) == block.inputs &&
              upstream.shape(2) == block.size,
          "the gradient does not match the rows");
  const Index count = rows.shape(0), length = rows.shape(1), steps = upstream.shape(1);
  Array<> result({count, length, block.inputs});
  double* gradient = result.mutable_data();
  run(threads, [&](Team& team) {
    block.backward(rows.data(), upstream.data(), count, steps, gradient, team);
  });
  return result;
}

template <class T, class... Bases>
using Shared = py::class_<T, Bases..., std::shared_ptr<T>>;

}  // namespace

void register_features(py::module_ module) {
  Shared<Block>(module, "Block", py::module_local())
      .def_readonly("size", &Block::size)
      .def_readonly("state_size", &Block::state_size);
  // In the order of the enum. A py::enum_ would take seconds to compile.
  module.attr("activations") = py::make_tuple("tanh", "identity", "relu", "sigmoid");
  Shared<Reservoir, Block>(module, "Reservoir", py::module_local())
      .def(py::init([](const Indices& offsets, const Indices& columns, const Array<>& values,
                       const Array<>& input_weights, const Array<>& bias, double leak,
                       int activation) {
        return std::make_shared<Reservoir>(links_of(offsets, columns, values),
                                           matrix_of(input_weights), vector_of(bias), leak,
                                           Activation(activation));
      }));
  Shared<Monomials, Block>(module, "Monomials", py::module_local())
      .def(py::init<Index, Index, Index, Index, Index, bool, bool>())
      .def("backward", backward);
  Shared<Fourier, Block>(module, "Fourier", py::module_local()).def(py::init<Index, Index>());
  Shared<Chain, Block>(module, "Chain", py::module_local())
      .def(py::init<std::vector<std::shared_ptr<Block>>>());
  py::class_<Smoother>(module, "Smoother", py::module_local())
      .def(py::init<std::vector<Index>, std::vector<double>, double>())
      .def("error", [](const Smoother& self, const Array<>& series, Index first,
                       const std::vector<Index>& leads, const std::vector<double>& fadings) {
        const std::span values(series.data(), std::size_t(series.size()));
        return run(1, [&](Team&) { return smoothing_error(self, values, first, leads, fadings); });
      });
  Shared<Baseline>(module, "Baseline", py::module_local())
      .def(py::init([](const Smoother& smoother, const Array<>& gains) {
        return std::make_shared<Baseline>(Baseline{smoother, vector_of(gains)});
      }));

  module.attr("never_forgets") = never_forgets;
  module.def("spectral_radius",
             [](const Indices& offsets, const Indices& columns, const Array<>& values) {
               const Links links = links_of(offsets, columns, values);
               return run(1, [&](Team& team) { return spectral_radius(links, team); });
             });
}

}  // namespace echocast::bindings
