// The vocabulary that every layer shares.
#pragma once

#include <Eigen/Core>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace echocast {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = MatrixOf<double>;

// Views of row-major storage whose rows may be padded.
template <class T>
using ViewOf = Eigen::Map<MatrixOf<T>, 0, Eigen::OuterStride<>>;
template <class T>
using ConstViewOf = Eigen::Map<const MatrixOf<T>, 0, Eigen::OuterStride<>>;
using View = ViewOf<double>;
using ConstView = ConstViewOf<double>;

// Kernels are written for a scalar T, double or float. A name without "Of" is that for double.
template <class T>
inline constexpr bool is_single = std::is_same_v<T, float>;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace echocast
