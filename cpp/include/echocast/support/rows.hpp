// The caller's data, read in place: float64 or float32, with any strides.
#pragma once

#include <cstring>
#include <vector>

#include "echocast/support/types.hpp"

namespace echocast {

struct Rows {
  const char* data;
  Index rows, columns;
  Index row_stride, column_stride;  // in bytes
  bool float32 = false;             // otherwise float64

  static Rows of(const Eigen::Ref<const Matrix>& matrix) {
    return {reinterpret_cast<const char*>(matrix.data()), matrix.rows(), matrix.cols(),
            8 * matrix.outerStride(), 8};
  }

  double operator()(Index row, Index column) const {
    double result = 0;
    read(column, row, 1, [&](Index, double value) { result = value; });
    return result;
  }

  // Calls take(i, value) for the rows first + i of one column.
  template <class Take>
  void read(Index column, Index first, Index count, Take&& take) const {
    const auto as = [&](auto value) {
      const char* const start = data + first * row_stride + column * column_stride;
      const Index stride = row_stride;
      for (Index i = 0; i < count; ++i) {
        std::memcpy(&value, start + i * stride, sizeof value);  // may be unaligned
        take(i, double(value));
      }
    };
    float32 ? as(float{}) : as(double{});
  }
};

// Arrays of equal length, side by side.
using Table = std::vector<Rows>;

inline bool has_shape(const Table& table, Index rows, Index columns) {
  for (const Rows& part : table) {
    if (part.rows != rows) return false;
    columns -= part.columns;
  }
  return columns == 0;
}

}  // namespace echocast
