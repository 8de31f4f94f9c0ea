// A tile holds one row a variable and one column a sample, so kernels vectorise over samples.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <tuple>

#include "echocast/support/pages.hpp"
#include "echocast/support/simd.hpp"

namespace echocast {

// Independent streams that run side by side: one cache line of values.
template <class T>
inline constexpr Index lanes_of = 64 / sizeof(T);
inline constexpr Index lanes = lanes_of<double>;

// Zeroed storage aligned to a cache line.
template <class T>
class BufferOf {
 public:
  // Aligned by hand, as the aligned allocator is several times slower.
  explicit BufferOf(Index size = 0) : storage_(new T[size + lanes_of<T>]) {
    ask_for_huge_pages(storage_.get(), size);
    std::fill_n(storage_.get(), size + lanes_of<T>, T{});
    void* start = storage_.get();
    std::size_t room = sizeof(T) * (size + lanes_of<T>);
    data_ = static_cast<T*>(std::align(sizeof(T) * lanes_of<T>, sizeof(T) * size, start, room));
  }
  T* data() const { return data_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  std::unique_ptr<T[]> storage_;
  T* data_;
};

// A window on such storage. Unless it is one column wide, kernels may read and write each row up
// to the next multiple of `lanes` columns.
template <class T>
struct TileOf {
  T* data;
  Index rows, columns, stride;

  T* row(Index i) const { return data + i * stride; }
  TileOf slice(Index first, Index count) const { return {row(first), count, columns, stride}; }
  TileOf window(Index first, Index count) const { return {data + first, rows, count, stride}; }
  ViewOf<T> matrix() const { return {data, rows, columns, Eigen::OuterStride<>(stride)}; }
};

template <class T>
class TileBufferOf : public TileOf<T> {
 public:
  TileBufferOf(Index rows, Index columns)
      : TileOf<T>{nullptr, rows, columns, stride_for(columns)},
        storage_(rows * this->stride + lanes_of<T>) {
    this->data = storage_.data();
  }

 private:
  // An odd number of cache lines keeps the rows from competing for the same cache sets.
  static Index stride_for(Index columns) {
    return columns == 1 ? 1 : (ceil_div(columns, lanes_of<T>) | 1) * lanes_of<T>;
  }
  BufferOf<T> storage_;
};

using Buffer = BufferOf<double>;
using Tile = TileOf<double>;
using TileBuffer = TileBufferOf<double>;

// Fixed weights, kept in both precisions so that one block serves kernels of either.
class DualBuffer {
 public:
  explicit DualBuffer(Index size = 0) : copies_(Buffer(size), BufferOf<float>(size)) {}
  explicit DualBuffer(std::span<const double> values) : DualBuffer(std::ssize(values)) {
    for (Index i = 0; i < std::ssize(values); ++i) set(i, values[i]);
  }
  void set(Index i, double value) { data<double>()[i] = value, data<float>()[i] = float(value); }
  template <class T>
  T* data() const {
    return std::get<BufferOf<T>>(copies_).data();
  }

 private:
  std::tuple<Buffer, BufferOf<float>> copies_;
};

// Calls body(V{}, column) over the columns, where V is a pack or, for a lone column, a T.
template <class T = double, class Body>
EIGEN_ALWAYS_INLINE void for_each_pack(Index columns, Body&& body) {
  if (columns == 1) return body(T{}, Index{0});
  for (Index column = 0; column < columns; column += simd::width_of<T>)
    body(simd::PackOf<T>{}, column);
}

}  // namespace echocast
