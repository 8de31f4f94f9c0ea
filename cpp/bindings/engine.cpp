#include "echocast/engine/fit.hpp"
#include "echocast/engine/forecast.hpp"
#include "echocast/engine/live.hpp"
#include "echocast/engine/spectrum.hpp"
#include "echocast/support/summary.hpp"
#include "rows.hpp"

namespace echocast::bindings {
namespace {

// One pass of the open loop over some sequences.
struct Sweep {
  Sweep(const Features& features, Parts parts, const Scaling& scaling, Matrix states, int threads,
        std::function<void(Index)> report)
      : features(features),
        parts(std::move(parts)),
        input{tables_of(this->parts), scaling, std::move(states)},
        threads(threads),
        report(std::move(report)) {}

  template <class Job>
  auto operator()(Job&& job) {
    return run(threads, job, [&] { report ? report(input.rows_done) : void(); });
  }

  // Runs write(places, team) into one array that holds every sequence's rows in turn.
  template <class Write>
  Array<> collect(Index columns, Write&& write) {
    Index total = 0;
    for (const Table& table : input.sequences) total += table.front().rows;
    Array<> out({total, columns});
    std::vector<double*> places{out.mutable_data()};
    for (const Table& table : input.sequences)
      places.push_back(places.back() + table.front().rows * columns);
    (*this)([&](Team& team) { write(places, team); });
    return out;
  }

  Features features;
  Parts parts;
  Input input;
  int threads;
  std::function<void(Index)> report;
};

// Live, with the arrays that it updates kept alive.
struct Stepper {
  Array<> state, recent;
  Live live;
  bool scalar;

  py::object step(py::handle row) {
    double lone;
    const double* values = &lone;
    Index count = 1;
    if (PyFloat_Check(row.ptr())) {
      lone = PyFloat_AS_DOUBLE(row.ptr());
    } else {
      if (!Array<>::check_(row)) return py::none();
      const auto array = py::reinterpret_borrow<Array<>>(row);
      if (array.ndim() != 1 || !(array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_))
        return py::none();
      values = array.data(), count = array.shape(0);
    }
    if (count != recent.shape(1) || !live.step(values)) return py::none();
    if (scalar) return py::float_(live.output(0));
    Array<> out(live.outputs());
    double* to = out.mutable_data();
    for (Index i = 0; i < live.outputs(); ++i) to[i] = live.output(i);
    return out;
  }
};

}  // namespace

void register_engine(py::module_ module) {
  py::class_<Sweep>(module, "Sweep", py::module_local())
      .def(py::init<const Features&, Parts, const Scaling&, Matrix, int,
                    std::function<void(Index)>>(),
           "features"_a, "parts"_a, "scaling"_a, "states"_a, "threads"_a, "report"_a = nullptr)
      .def_property_readonly("states", [](const Sweep& self) { return self.input.states; })
      .def_property_readonly("serial_rows",
                             [](const Sweep& self) { return self.input.serial_rows; })
      .def("advance",
           [](Sweep& self) { self([&](Team& team) { advance(self.features, self.input, team); }); })
      .def("transform",
           [](Sweep& self) {
             return self.collect(self.features.size, [&](const auto& places, Team& team) {
               transform(self.features, self.input, places, team);
             });
           })
      .def("predict",
           [](Sweep& self, const Readout& readout) {
             return self.collect(readout.size(), [&](const auto& places, Team& team) {
               predict(self.features, readout, self.input, places, team);
             });
           })
      .def(
          "accumulate",
          [](Sweep& self, Moments& moments, const Parts& parts, const Scaling& scaling,
             Index increments, Index washout, double forgetting, double noise, std::uint64_t seed) {
            const Targets targets{tables_of(parts), scaling, increments, washout, forgetting};
            self.input.noise = noise, self.input.seed = seed;
            self(
                [&](Team& team) { accumulate(self.features, self.input, targets, moments, team); });
          },
          "moments"_a, "targets"_a, "scaling"_a, "increments"_a = 0, "washout"_a = 0,
          "forgetting"_a = 1.0, "noise"_a = 0.0, "seed"_a = 0);

  module.def("forecast", [](const Features& features, const std::vector<Readout>& readouts,
                            const Scaling& scaling, Matrix states, Matrix rows,
                            const Parts& drivers, Index steps, int threads) {
    require(!readouts.empty(), "a forecast needs a readout");
    const Origins origins{std::move(states), std::move(rows), tables_of(drivers)};
    Array<> out({std::ssize(readouts), origins.rows.rows(), steps, readouts.front().size()});
    double* to = out.mutable_data();
    run(threads,
        [&](Team& team) { forecast(features, readouts, scaling, origins, steps, to, team); });
    return out;
  });

  py::class_<Stepper>(module, "Stepper", py::module_local())
      .def(py::init([](const Features& features, const Readout& readout, const Scaling& scaling,
                       Array<> state, Array<> recent, bool scalar) {
        require(recent.ndim() == 2, "the recent rows must be 2-D");
        const View rows(recent.mutable_data(), recent.shape(0), recent.shape(1),
                        Eigen::OuterStride<>(recent.shape(1)));
        const std::span values(state.mutable_data(), state.size());
        return new Stepper{state, recent, {features, readout, scaling, values, rows}, scalar};
      }))
      .def("step", &Stepper::step);

  module.def("tangent_growth", [](const Features& features, const Readout& readout,
                                  const Scaling& scaling, const Vector& state, const Vector& row,
                                  Index count, Index blocks, Index length) {
    return run(1, [&](Team& team) {
      return tangent_growth(features, readout, scaling, state, row, count, blocks, length, team);
    });
  });
  module.def("summarise", [](const std::vector<py::array>& sequences, int threads) {
    std::vector<Rows> rows;
    for (const auto& sequence : sequences) rows.push_back(rows_of(sequence));
    return run(threads, [&](Team& team) { return summarise(rows, team); });
  });
  module.def("seam_holds", [](const Vector& warmed, const Vector& truth) {
    return warmed.size() == truth.size() && seam_holds(warmed, truth);
  });
}

}  // namespace echocast::bindings
