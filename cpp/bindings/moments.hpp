// Moments to and from the plain arrays that Python keeps.
#pragma once

#include "common.hpp"
#include "echocast/readout/moments.hpp"

namespace echocast::bindings {

using MomentParts = std::tuple<bool, double, Array<>, Array<>>;  // factored, weight, mean, scatter

inline Moments moments_of(const MomentParts& parts) try {
  const auto& [factored, weight, mean, scatter] = parts;
  Moments moments(0, factored);
  const ConstView given = matrix_of(scatter);
  moments.scatter.resize(given.rows(), given.cols());
  ask_for_huge_pages(moments.scatter.data(), given.size());
  moments.weight = weight, moments.mean = vector_of(mean), moments.scatter = given;
  require(moments.scatter.rows() == moments.size() && moments.scatter.cols() == moments.size(),
          "the scatter does not match the mean");
  return moments;
} catch (const std::bad_alloc&) {
  raise_memory_error(std::get<2>(parts).size(), std::get<2>(parts).size());
}

inline py::tuple parts_of(Moments moments) {
  return py::make_tuple(moments.factored, moments.weight, array_of(std::move(moments.mean)),
                        array_of(std::move(moments.scatter)));
}

}  // namespace echocast::bindings
