#include "common.hpp"
#include "echocast/engine/pool.hpp"

namespace echocast::bindings {

void register_classify(py::module_ module) {
  using Blocks = std::vector<std::shared_ptr<Block>>;

  // Each row of `spans` holds the first row of a sequence and the row after its last.
  module.def("pool", [](Blocks forwards, Blocks backwards, const Array<>& row_array,
                        const Array<std::int64_t>& spans, int threads) {
    const std::array features{Features(std::move(forwards)), Features(std::move(backwards))};
    const ConstView rows = matrix_of(row_array);
    require(spans.ndim() == 2 && spans.shape(1) == 2, "each sequence needs a start and an end");
    std::vector<Rows> sequences;
    for (Index i = 0; i < spans.shape(0); ++i) {
      const Index start = spans.data()[2 * i], end = spans.data()[2 * i + 1];
      require(0 <= start && start < end && end <= rows.rows(), "a sequence lies outside the rows");
      sequences.push_back(Rows::of(rows.middleRows(start, end - start)));
    }
    const Index count = spans.shape(0);
    const Index size = pooled_statistics * (features[0].size + features[1].size);
    Array<> pooled({count, size});
    const View out(pooled.mutable_data(), count, size, Eigen::OuterStride<>(size));
    run(threads, [&](Team& team) { pool(features, sequences, out, team); });
    return pooled;
  });
}

}  // namespace echocast::bindings
