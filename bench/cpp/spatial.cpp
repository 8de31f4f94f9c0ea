// The coupled closed loop of patches, with a readout that moves a ring of sites round by one.
#include "echocast/features/monomials.hpp"
#include "echocast/spatial/patches.hpp"
#include "harness.hpp"

using namespace echocast;

static bench::Topic topic("spatial", [] {
  const Index sites = bench::size(4099, 19), steps = bench::size(200, 5), inputs = 9;
  spatial::Places reads(sites, inputs), writes(sites, 1);
  for (Index site = 0; site < sites; ++site) {
    writes(site) = site;
    for (Index i = 0; i < inputs; ++i) reads(site, i) = (site + i) % sites;
  }
  const Features features({std::make_shared<Monomials>(inputs, 1, 1, 2, 2, false, true)});
  Matrix weights = Matrix::Zero(1, features.size), none(sites, 0), rows(steps + 1, sites);
  weights(0) = -1, weights(1) = 1;
  const Scaling scaling = Scaling::none(inputs);
  const Vector unbounded = Vector::Constant(1, INFINITY);
  const Readout readout(weights, Vector::Zero(1), Scaling::none(1), -unbounded, unbounded, 1);
  const spatial::Patches patches{
      sites, 1, {reads.data(), sites, inputs}, {writes.data(), sites, 1}, view(none), view(none)};
  const spatial::Field field(features, scaling, readout, patches, false);
  for (Index site = 0; site < sites; ++site) rows(0, site) = std::sin(site);
  Team team;

  bench::time("spatial closed loop, 54 monomials a site", 3.0 * steps * sites * features.size,
              [&] { field.run(rows.data(), 0, rows.row(1).data(), 0, 1, 0, steps, team); });
  double error = 0;
  for (Index site = 0; site < sites; ++site)
    error = std::max(error, std::abs(rows(steps, site) - rows(0, (site + steps) % sites)));
  bench::expect("spatial closed loop moves the ring", error, 1e-12);
});
