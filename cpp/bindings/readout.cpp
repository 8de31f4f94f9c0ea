#include "echocast/readout/cholesky.hpp"
#include "moments.hpp"

namespace echocast::bindings {
namespace {

// (A + ridge I)^-1 B from the upper triangle of [A B], or None if that is not positive definite.
py::object solve_positive(const Array<>& rows, double ridge, int threads) {
  const ConstView given = matrix_of(rows);
  const Index size = given.rows();
  require(size > 0 && given.cols() > size, "there is nothing to solve");
  Matrix solution = run(threads, [&](Team& team) {
    const TileBuffer system(size, given.cols());
    system.matrix() = given;
    system.matrix().diagonal().array() += ridge;
    return detail::cholesky(system, size, team)
               ? detail::back_substitute(view(system.matrix()), size)
               : Matrix();
  });
  return solution.size() ? array_of(std::move(solution)) : py::none();
}

}  // namespace

void register_readout(py::module_ module) {
  module.def("merged", [](const MomentParts& first, const MomentParts& second) {
    Moments total = moments_of(first);
    const Moments other = moments_of(second);
    run(1, [&](Team&) { total.merge(other); });
    return parts_of(std::move(total));
  });
  module.def("solve_positive", solve_positive);
  module.def("uncentred", [](const MomentParts& parts) {
    Moments moments = moments_of(parts);
    moments.uncentre();
    return parts_of(std::move(moments));
  });
}

}  // namespace echocast::bindings
