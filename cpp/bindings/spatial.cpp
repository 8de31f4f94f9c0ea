#include "common.hpp"
#include "echocast/spatial/patches.hpp"

namespace echocast::bindings {
namespace {

Eigen::Map<const spatial::Places> places_of(const Array<std::int64_t>& table) {
  require(table.ndim() == 2, "a 2-D array is needed");
  return {table.data(), table.shape(0), table.shape(1)};
}

// `rows` is (runs, rows, columns), and its first lags - 1 + warm_up rows predict nothing. The
// closed loop fills it in place after the row that follows those. The open loop gives a new array.
Array<> run_patches(std::vector<std::shared_ptr<Block>> blocks, const Array<>& centre,
                    const Array<>& spread, const Array<>& weights, const Array<>& intercept,
                    const Array<std::int64_t>& reads, const Array<std::int64_t>& writes,
                    const Array<>& signs, const Array<>& constants, Index lags, Index warm_up,
                    Array<> rows, bool closed, int threads) {
  require(rows.ndim() == 3 && lags > 0 && warm_up >= 0 && lags <= rows.shape(1) - warm_up,
          "the rows do not cover the model's memory");
  const Index count = rows.shape(0), columns = rows.shape(2), known = lags + warm_up;
  const Index steps = rows.shape(1) - known + !closed, outputs = matrix_of(weights).rows();
  const Features features(std::move(blocks));
  const Scaling scaling(vector_of(centre), vector_of(spread));
  require(outputs <= scaling.size(), "a patch must read the sites that it predicts");
  const Vector unbounded = Vector::Constant(outputs, INFINITY);
  const Readout readout(matrix_of(weights), vector_of(intercept),
                        {scaling.centre.head(outputs), scaling.spread.head(outputs)}, -unbounded,
                        unbounded, outputs);
  const spatial::Field field(
      features, scaling, readout,
      {columns, lags, places_of(reads), places_of(writes), matrix_of(signs), matrix_of(constants)},
      warm_up > 0);
  Array<> result = closed ? rows : Array<>({count, steps, columns});
  double* out = result.mutable_data() + (closed ? known * columns : 0);
  const Index stride = rows.shape(1) * columns, out_stride = result.shape(1) * columns;
  run(threads, [&](Team& team) {
    field.run(rows.data(), stride, out, out_stride, count, warm_up, steps, team);
  });
  return result;
}

}  // namespace

void register_spatial(py::module_ module) { module.def("run", run_patches); }

}  // namespace echocast::bindings
