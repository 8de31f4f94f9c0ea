#include "moments.hpp"

namespace echocast::bindings {

void register_readout(py::module_ module) {
  module.def("merged", [](const MomentParts& first, const MomentParts& second) {
    Moments total = moments_of(first);
    const Moments other = moments_of(second);
    run(1, [&](Team&) { total.merge(other); });
    return parts_of(std::move(total));
  });
  module.def("uncentred", [](const MomentParts& parts) {
    Moments moments = moments_of(parts);
    moments.uncentre();
    return parts_of(std::move(moments));
  });
}

}  // namespace echocast::bindings
