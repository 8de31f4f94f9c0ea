#include "rows.hpp"

#include "echocast/engine/divergence.hpp"
#include "echocast/engine/replay.hpp"
#include "echocast/support/summary.hpp"

namespace echocast::bindings {
namespace {

// Item i of a 3-D array.
ConstView item_of(const Array<>& array, Index i) {
  require(array.ndim() == 3, "a 3-D array is needed");
  const Index rows = array.shape(1), columns = array.shape(2);
  return {array.data() + i * rows * columns, rows, columns, Eigen::OuterStride<>(columns)};
}

double* copy_rows(const Rows& rows, Index first, Index count, double* to) {
  if (rows.float32 || rows.column_stride != 8 || rows.row_stride != 8 * rows.columns) {
    for (Index c = 0; c < rows.columns; ++c)
      rows.read(c, first, count, [&](Index i, double value) { to[i * rows.columns + c] = value; });
  } else if (count > 0) {
    std::memcpy(to, rows.data + first * rows.row_stride, count * rows.row_stride);
  }
  return to + count * rows.columns;
}

}  // namespace

void register_rows(py::module_ module) {
  module.def("summarise",
             [](const std::vector<py::array>& sequences, double limit, int threads) -> py::object {
               std::vector<Rows> rows;
               for (const auto& sequence : sequences) rows.push_back(rows_of(sequence));
               Matrix summary = run(threads, [&](Team& team) { return summarise(rows, team); });
               if (!(summary.array().abs() < limit).all()) return py::none();
               return array_of(std::move(summary));
             });

  module.def("ends_alike", [](const py::array& known, const py::array& rows) {
    return ends_alike(rows_of(known), rows_of(rows));
  });
  module.attr("opening_rows") = opening_rows;
  module.def("is_next", [](const py::array& rows, const py::array& later) {
    const Rows first = rows_of(rows), second = rows_of(later);
    return run(1, [&](Team& team) { return is_next(first, second, team); });
  });
  module.def("openings", [](const std::vector<py::array>& sequences) {
    require(!sequences.empty(), "there are no rows");
    const Rows last = rows_of(sequences.back());
    Index count = opening_rows;
    for (const auto& sequence : sequences) count = std::min(count, rows_of(sequence).rows);
    const Index kept = count >= min_opening_rows && recurs(last, count) ? 0 : std::ssize(sequences);
    Array<> openings({kept, count, last.columns});
    double* to = openings.mutable_data();
    for (Index i = 0; i < kept; ++i) {
      const Rows rows = rows_of(sequences[i]);
      require(rows.columns == last.columns, "sequences differ in their number of columns");
      to = copy_rows(rows, 0, count, to);
    }
    return openings;
  });
  module.def("replays", [](const Array<>& openings, const py::array& array) {
    const Rows rows = rows_of(array);
    for (Index i = 0; i < openings.shape(0); ++i)
      if (replays(Rows::of(item_of(openings, i)), rows)) return true;
    return false;
  });

  module.def(
      "steps_near",
      [](const Array<>& runs, const Array<>& seen, double margin) {
        const PlausibleRange plausible(matrix_of(seen), margin);
        std::vector<Index> steps(runs.shape(0));
        for (Index i = 0; Index& count : steps) count = plausible.first_outside(item_of(runs, i++));
        return steps;
      },
      "runs"_a, "seen"_a, "margin"_a = PlausibleRange::usual_margin);
}

}  // namespace echocast::bindings
