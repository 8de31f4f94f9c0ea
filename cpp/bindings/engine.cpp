#include "echocast/engine/forecast.hpp"
#include "echocast/engine/network.hpp"
#include "echocast/engine/spectrum.hpp"
#include "echocast/engine/stepper.hpp"
#include "moments.hpp"
#include "rows.hpp"

namespace echocast::bindings {
namespace {

using Blocks = std::vector<std::shared_ptr<Block>>;
using Fit = std::pair<Array<>, Array<>>;  // weights, intercept

Affine affine_of(const Fit& fit) { return {matrix_of(fit.first), vector_of(fit.second)}; }

std::pair<Vector, Vector> two_rows_of(const Array<>& array) {
  const ConstView both = matrix_of(array);
  require(both.rows() == 2, "a scaling and bounds must have two rows");
  return {both.row(0), both.row(1)};
}

Bounds bounds_of(const Array<>& low_and_high) {
  auto [low, high] = two_rows_of(low_and_high);
  return {std::move(low), std::move(high)};
}

Network network_of(Blocks blocks, Index channels, const Array<>& input_scaling,
                   const Array<>& output_scaling, const Array<>& bounds, double clip,
                   bool standardize, bool intercept, bool increments,
                   std::shared_ptr<Baseline> baseline, bool single) {
  const auto scaling = [](const Array<>& centre_and_spread, double limit) {
    auto [centre, spread] = two_rows_of(centre_and_spread);
    return Scaling(std::move(centre), std::move(spread), limit);
  };
  return Network{Features(std::move(blocks), std::move(baseline)),
                 channels,
                 scaling(input_scaling, clip),
                 scaling(output_scaling, INFINITY),
                 bounds_of(bounds),
                 standardize,
                 intercept,
                 increments,
                 single}
      .checked();
}

// Calls body(T{}), where T is the scalar of that precision.
template <class Body>
auto in_precision(bool single, Body&& body) {
  return single ? body(float{}) : body(double{});
}

// One pass of the open loop over some sequences. `report` is None or takes the rows done.
struct Sweep {
  Sweep(const Parts& parts, const Scaling& scaling, const Array<>& states, int threads,
        py::handle report = Py_None)
      : input{tables_of(parts), scaling, matrix_of(states)}, threads(threads), report(report) {}

  template <class Job>
  void operator()(Job&& job) {
    run(threads, job, [this] {
      if (report.is_none()) return;
      // Through the C API, which leaves nothing to free if the thread is ended inside the call.
      PyObject* result = PyObject_CallFunction(report.ptr(), "n", input.rows_done.load());
      if (!result) throw py::error_already_set();
      Py_DECREF(result);
    });
  }

  // Runs write(places, team) into one array that holds every sequence's rows in turn.
  template <class T = double, class Write>
  Array<T> collect(Index columns, Write&& write) {
    Index total = 0;
    for (const Table& table : input.sequences) total += table.front().rows;
    Array<T> out({total, columns});
    std::vector<T*> places{out.mutable_data()};
    for (const Table& table : input.sequences)
      places.push_back(places.back() + table.front().rows * columns);
    (*this)([&](Team& team) { write(places, team); });
    return out;
  }

  py::object states() { return array_of(std::move(input.states)); }

  Input input;
  int threads;
  py::handle report;
};

template <class T = double>
py::tuple transformed(const Features& features, Sweep&& sweep) {
  const auto out = sweep.collect<T>(features.size, [&](const auto& places, Team& team) {
    transform<T>(features, sweep.input, places, team);
  });
  return py::make_tuple(out, sweep.states(), sweep.input.serial_rows);
}

py::tuple learn(const Network& network, const MomentParts& before, const Parts& inputs,
                const Parts& outputs, const Array<>& states, Index washout, double forgetting,
                double noise, std::uint64_t seed, int threads, py::handle report,
                bool single_products) try {
  const bool factored = std::get<0>(before), fresh = std::get<1>(before) == 0;
  Moments moments = fresh ? Moments(network.moments_size(), factored) : moments_of(before);
  Sweep sweep(inputs, network.inputs, states, threads, report);
  sweep.input.noise = noise, sweep.input.seed = seed;
  auto target_rows = tables_of(outputs);
  sweep([&](Team& team) {
    in_precision(network.single, [&]<class T>(T) {
      network.learn<T>(sweep.input, std::move(target_rows), washout, forgetting, moments, team,
                       single_products);
    });
  });
  return py::make_tuple(parts_of(std::move(moments)), sweep.states());
} catch (const std::bad_alloc&) {
  raise_memory_error(network.moments_size(), network.moments_size());
}

py::list solve(const Network& network, const MomentParts& parts, const std::vector<double>& ridges,
               int threads) try {
  Moments moments = moments_of(parts);
  py::list fits;
  for (Affine& fit :
       run(threads, [&](Team& team) { return network.solve(std::move(moments), ridges, team); }))
    fits.append(
        py::make_tuple(array_of(std::move(fit.weights)), array_of(std::move(fit.intercept))));
  return fits;
} catch (const std::bad_alloc&) {
  raise_memory_error(network.moments_size(), network.moments_size());
}

// The states after each sequence's last row, and whether the rows that follow all lie within
// `tolerance` of what that row predicts, scaled.
py::tuple expects(const Network& network, const Fit& fit, const Array<>& tolerance,
                  const Parts& last, const Array<>& states, const std::vector<py::array>& next) {
  const Readout readout = network.readout(affine_of(fit), network.bounds, 0, network.channels);
  const auto allowed = vector_of(tolerance);
  Sweep sweep(last, network.inputs, states, 1);
  const auto out = sweep.collect(readout.size(), [&](const auto& places, Team& team) {
    predict(network.features, readout, sweep.input, places, team);
  });
  const ConstView expected = matrix_of(out);
  require(expected.rows() == std::ssize(next) && allowed.size() >= expected.cols(),
          "the rows do not match the states");
  bool is_expected = true;
  for (Index i = 0; i < expected.rows(); ++i) {
    const Rows rows = rows_of(next[i]);
    require(rows.rows > 0 && rows.columns == expected.cols(), "the rows do not match the network");
    for (Index c = 0; c < rows.columns; ++c)
      is_expected &=
          std::abs(rows(0, c) - expected(i, c)) <= allowed(c) * readout.scaling.spread(c);
  }
  return py::make_tuple(sweep.states(), is_expected);
}

// The first of `fits` has no weights: it is the mean of a separate target.
Fallbacks fallbacks_of(const Network& network, const std::vector<Fit>& fits,
                       const Array<>& tolerances, Index rows) {
  Fallbacks fallbacks{{}, matrix_of(tolerances), rows};
  for (const Fit& fit : fits) {
    const Readout& readout =
        fallbacks.readouts.emplace_back(network.prediction_readout(affine_of(fit)));
    require(fallbacks.tolerances.rows() == std::ssize(fits) &&
                fallbacks.tolerances.cols() == readout.size(),
            "the tolerances do not match the readouts");
  }
  if (!fits.empty() && network.outputs.size() == network.channels) {
    Readout& naive = fallbacks.readouts.front();  // for a next row, that is the row before
    naive.increments = network.channels, naive.intercept.setZero();
  }
  return fallbacks;
}

py::tuple predicted(const Network& network, const Fit& fit, const Parts& inputs,
                    const Array<>& states, int threads, py::handle report,
                    const Fallbacks* fallbacks) {
  static const Fallbacks none;
  const Readout readout = network.prediction_readout(affine_of(fit));
  Sweep sweep(inputs, network.inputs, states, threads, report);
  const auto out = sweep.collect(readout.size(), [&](const auto& places, Team& team) {
    in_precision(network.single, [&]<class T>(T) {
      predict<T>(network.features, readout, sweep.input, places, team,
                 fallbacks ? *fallbacks : none);
    });
    require(Vector::Map(places.front(), places.back() - places.front()).allFinite(),
            "the predictions overflow: X lies far outside the training data");
  });
  return py::make_tuple(out, sweep.states());
}

Array<> generate(const Network& network, const std::vector<Fit>& fits, const Array<>& bounds,
                 const Array<>& states, const Array<>& rows, const Parts& regressors, Index steps,
                 int threads) {
  require(!fits.empty(), "a forecast needs a readout");
  const Index size = network.outputs.size();
  std::vector<Readout> readouts;
  const Bounds within = bounds_of(bounds);
  for (const Fit& fit : fits) readouts.push_back(network.readout(affine_of(fit), within, 0, size));
  const Origins origins{matrix_of(states), matrix_of(rows), tables_of(regressors)};
  Array<> out({std::ssize(readouts), origins.rows.rows(), steps, size});
  double* to = out.mutable_data();
  run(threads, [&](Team& team) {
    in_precision(network.single, [&]<class T>(T) {
      forecast<T>(network.features, readouts, network.inputs, origins, steps, to, team);
    });
  });
  return out;
}

py::object growth(const Network& network, const Fit& fit, const Array<>& state, const Array<>& row,
                  Index count, Index stretches, Index length) {
  const Readout readout = network.readout(affine_of(fit), network.bounds, 0, network.channels);
  const Vector start = vector_of(state), first = vector_of(row);
  return array_of(run(1, [&](Team& team) {
    return tangent_growth(network.features, readout, network.inputs, start, first, count, stretches,
                          length, team);
  }));
}

// A Stepper, with the arrays that it updates kept alive.
struct OwningStepper {
  Array<> state, recent;
  Stepper stepper;
  bool scalar;

  static OwningStepper* of(const Network& network, const Fit& fit, Array<> state, Array<> recent,
                           bool scalar) {
    require(recent.ndim() == 2, "the recent rows must be 2-D");
    const View rows(recent.mutable_data(), recent.shape(0), recent.shape(1),
                    Eigen::OuterStride<>(recent.shape(1)));
    const std::span values(state.mutable_data(), state.size());
    return new OwningStepper{state,
                             recent,
                             {network.features, network.prediction_readout(affine_of(fit)),
                              network.inputs, values, rows},
                             scalar};
  }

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
    if (count != recent.shape(1) || !stepper.step(values)) return py::none();
    if (scalar) return py::float_(stepper.output(0));
    Array<> out(stepper.outputs());
    double* to = out.mutable_data();
    for (Index i = 0; i < stepper.outputs(); ++i) to[i] = stepper.output(i);
    return out;
  }
};

}  // namespace

void register_engine(py::module_ module) {
  py::class_<OwningStepper>(module, "Stepper", py::module_local())
      .def("step", &OwningStepper::step);
  py::class_<Fallbacks>(module, "Fallbacks", py::module_local());
  py::class_<Network>(module, "Network", py::module_local())
      .def(py::init(&network_of), "blocks"_a, "channels"_a, "input_scaling"_a, "output_scaling"_a,
           "bounds"_a, "clip"_a, "standardize"_a, "intercept"_a, "increments"_a,
           "baseline"_a = py::none(), "single"_a = false)
      .def_property_readonly("size", [](const Network& self) { return self.features.size; })
      .def_property_readonly("state_size",
                             [](const Network& self) { return self.features.state_size; })
      .def_property_readonly("memory", [](const Network& self) { return self.features.memory(); })
      .def("advance",
           [](const Network& self, const Parts& inputs, const Array<>& states, int threads) {
             Sweep sweep(inputs, self.inputs, states, threads);
             sweep([&](Team& team) {
               in_precision(self.single,
                            [&]<class T>(T) { advance<T>(self.features, sweep.input, team); });
             });
             return sweep.states();
           })
      .def("transform",
           [](const Network& self, const Parts& inputs, const Array<>& states, int threads) {
             return transformed(self.features, {inputs, self.inputs, states, threads});
           })
      .def("learn", learn, "before"_a, "inputs"_a, "outputs"_a, "states"_a, "washout"_a,
           "forgetting"_a, "noise"_a, "seed"_a, "threads"_a, "report"_a,
           "single_products"_a = false)
      .def("solve", solve)
      .def("expects", expects)
      .def("fallbacks", fallbacks_of)
      .def("predict", predicted, "fit"_a, "inputs"_a, "states"_a, "threads"_a, "report"_a,
           "fallbacks"_a = py::none())
      .def("generate", generate)
      .def("tangent_growth", growth)
      .def("stepper", OwningStepper::of);

  module.def(
      "transform",
      [](std::shared_ptr<Block> block, const Parts& inputs, const Array<>& states, int threads,
         bool single) {
        const Features features({std::move(block)});
        return in_precision(single, [&]<class T>(T) {
          return transformed<T>(features,
                                {inputs, Scaling::none(features.inputs), states, threads});
        });
      },
      "block"_a, "inputs"_a, "states"_a, "threads"_a, "single"_a = false);
  module.def("training_errors", [](const MomentParts& moments, const Fit& fit) {
    return array_of(training_errors(moments_of(moments), affine_of(fit)));
  });
  module.def(
      "seam_holds",
      [](const Array<>& warmed, const Array<>& truth, bool single) {
        return warmed.size() == truth.size() && in_precision(single, [&]<class T>(T) {
                 return seam_holds<T>(vector_of(warmed), vector_of(truth));
               });
      },
      "warmed"_a, "truth"_a, "single"_a = false);
}

}  // namespace echocast::bindings
