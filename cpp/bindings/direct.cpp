#include "echocast/direct/lagged_products.hpp"
#include "echocast/direct/profiles.hpp"
#include "rows.hpp"

namespace echocast::bindings {

void register_direct(py::module_ module) {
  py::class_<direct::Profiles, Block, std::shared_ptr<direct::Profiles>>(module, "Profiles",
                                                                         py::module_local())
      .def(py::init<Index, std::vector<Index>, Index>());

  module.def("window_gram", [](const std::vector<py::array>& sequences, const Array<>& scale_array,
                               Index lags, Index width, double forgetting, int threads) {
    const ConstView scales = matrix_of(scale_array);
    require(scales.rows() == std::ssize(sequences), "each sequence needs its scales");
    std::vector<direct::Series> all;
    for (Index i = 0; i < scales.rows(); ++i) {
      const Rows rows = rows_of(sequences[i]);
      require(rows.columns == scales.cols(), "each channel needs a scale");
      for (Index c = 0; c < rows.columns; ++c) all.push_back({rows, c, scales(i, c)});
    }
    Array<> gram({lags, width});
    const View out(gram.mutable_data(), lags, width, Eigen::OuterStride<>(width));
    run(threads, [&](Team& team) { direct::window_gram(std::move(all), forgetting, out, team); });
    return gram;
  });
}

}  // namespace echocast::bindings
