// A tile holds one row a variable and one column a sample, so kernels vectorise over samples.
#pragma once

#include <algorithm>
#include <memory>

#include "echocast/support/simd.hpp"

namespace echocast {

// Independent streams that run side by side: one cache line of doubles.
inline constexpr Index lanes = 8;

// Zeroed storage aligned to a cache line.
class Buffer {
 public:
  // Aligned by hand, as the aligned allocator is several times slower.
  explicit Buffer(Index size = 0) : storage_(std::make_unique<double[]>(size + lanes)) {
    void* start = storage_.get();
    std::size_t room = 8 * (size + lanes);
    data_ = static_cast<double*>(std::align(8 * lanes, 8 * size, start, room));
  }
  double* data() const { return data_; }
  double& operator[](Index i) const { return data_[i]; }

 private:
  std::unique_ptr<double[]> storage_;
  double* data_;
};

// A window on such storage. Unless it is one column wide, kernels may read and write each row up
// to the next multiple of `lanes` columns.
struct Tile {
  double* data;
  Index rows, columns, stride;

  double* row(Index i) const { return data + i * stride; }
  Tile slice(Index first, Index count) const { return {row(first), count, columns, stride}; }
  Tile window(Index first, Index count) const { return {data + first, rows, count, stride}; }
  View matrix() const { return {data, rows, columns, Eigen::OuterStride<>(stride)}; }
};

class TileBuffer : public Tile {
 public:
  TileBuffer(Index rows, Index columns)
      : Tile{nullptr, rows, columns, stride_for(columns)}, storage_(rows * stride + lanes) {
    data = storage_.data();
  }

 private:
  // An odd number of cache lines keeps the rows from competing for the same cache sets.
  static Index stride_for(Index columns) {
    return columns == 1 ? 1 : (ceil_div(columns, lanes) | 1) * lanes;
  }
  Buffer storage_;
};

// Calls body(V{}, column) over the columns, where V is a pack or, for a lone column, a double.
template <class Body>
EIGEN_ALWAYS_INLINE void for_each_pack(Index columns, Body&& body) {
  if (columns == 1) return body(double{}, Index{0});
  for (Index column = 0; column < columns; column += simd::width) body(simd::Pack{}, column);
}

}  // namespace echocast
