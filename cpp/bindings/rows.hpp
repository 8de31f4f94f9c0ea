// NumPy arrays as the engine's rows, without copies.
#pragma once

#include "common.hpp"
#include "echocast/support/rows.hpp"

namespace echocast::bindings {

// parts[p][s] is part p of sequence s. The caller keeps the arrays alive.
using Parts = std::vector<std::vector<py::array>>;

inline Rows rows_of(const py::array& array) {
  const bool float32 = !py::isinstance<py::array_t<double>>(array);
  require(array.ndim() == 2 && (!float32 || py::isinstance<py::array_t<float>>(array)),
          "rows must be 2-D arrays of float64 or float32");
  return {static_cast<const char*>(array.data()),
          array.shape(0),
          array.shape(1),
          array.strides(0),
          array.strides(1),
          float32};
}

inline std::vector<Table> tables_of(const Parts& parts) {
  std::vector<Table> tables(parts.empty() ? 0 : parts.front().size());
  for (const auto& part : parts) {
    require(part.size() == tables.size(), "the parts differ in their number of sequences");
    for (std::size_t s = 0; s < part.size(); ++s) tables[s].push_back(rows_of(part[s]));
  }
  return tables;
}

}  // namespace echocast::bindings
