#include "echocast/engine/learner.hpp"
#include "moments.hpp"
#include "rows.hpp"

namespace echocast::bindings {
namespace {

// A Learner, with what Python must know of the rows that it has taken.
struct RecordingLearner {
  Learner learner;
  double forgetting;
  Index kept_rows;  // from each end
  Matrix extent;    // the outputs' least and greatest values
  std::vector<double> kept = {}, last_y = {};
  Index rows_fed = 0;

  static RecordingLearner* of(const Network& network, const MomentParts& parts,
                              const Array<>& spreads, const Array<>& origin, double ridge,
                              double forgetting, Index learned, const Array<>& state,
                              const Array<>& last, Index washout, const Array<>& extent,
                              Index kept_rows) try {
    const bool factored = std::get<0>(parts), fresh = std::get<1>(parts) == 0;
    Moments moments = fresh ? Moments(network.moments_size(), factored) : moments_of(parts);
    const OnlineRidge::Settings settings{vector_of(spreads), vector_of(origin), ridge, forgetting};
    const Vector start = vector_of(state), row = vector_of(last);
    const Matrix seen = matrix_of(extent);
    require(spreads.size() == network.features.size && seen.rows() == 2 &&
                seen.cols() == network.outputs.size() && kept_rows > 0,
            "the readout does not match the network");
    return run(1, [&](Team& team) {
      return new RecordingLearner{
          {network, {std::move(moments), settings, learned, team}, start, row, washout, team},
          forgetting,
          kept_rows,
          seen};
    });
  } catch (const std::bad_alloc&) {
    raise_memory_error(network.moments_size(), network.moments_size());
  }

  // A learner that fails here, or is interrupted, may have taken some of the rows.
  Array<> learn(const py::array& rows, const std::optional<py::array>& y, const py::array& inputs,
                int threads) {
    const Rows own = rows_of(rows), fed = rows_of(inputs), given = y ? rows_of(*y) : own;
    Array<> out({own.rows, learner.shown()});
    double* to = out.mutable_data();
    const auto job = [&](Team& team) { return take(own, y ? &given : nullptr, fed, to, team); };
    require(run(threads, job), "the rows lie so far from the training data that sums overflow");
    return out;
  }

  // The quick call. It gives None, and changes nothing, for all but a few plain and valid rows
  // that go on as the last call did.
  py::object learn_few(py::handle rows, py::handle y, py::handle factor) {
    const Index channels = learner.network().channels;
    const bool has_y = !y.is_none();
    const auto own = plain(rows, channels), given = has_y ? plain(y, learner.shown()) : own;
    if (!own || !given || own->rows != given->rows || has_y == last_y.empty() ||
        !PyFloat_Check(factor.ptr()) || PyFloat_AS_DOUBLE(factor.ptr()) != forgetting)
      return py::none();
    if (has_y && learner.targets() == 0)  // each y must be the next row
      for (Index i = 0; i < own->rows; ++i)
        for (Index c = 0; c < channels; ++c)
          if ((*own)(i, c) != (i > 0 ? (*given)(i - 1, c) : last_y[c])) return py::none();
    Array<> out({own->rows, learner.shown()});
    Team team;
    if (!take(*own, has_y ? &*given : nullptr, *own, out.mutable_data(), team)) return py::none();
    return out;
  }

  // All is copied before any array is made, since NumPy may let another thread in to learn.
  py::tuple results() const {
    const Index channels = learner.network().channels, learned = learner.ridge().learned();
    Team team;
    Moments moments = learner.ridge().moments(team);
    const Vector state = learner.state_before_last_row();
    const Vector y = Vector::Map(last_y.data(), std::ssize(last_y));
    const Matrix seen = extent;
    const Matrix rows = Matrix::Map(kept.data(), std::ssize(kept) / channels, channels);
    return py::make_tuple(parts_of(std::move(moments)), learned, array_of(state), array_of(seen),
                          array_of(rows), array_of(y));
  }

 private:
  static std::optional<Rows> plain(py::handle values, Index columns) {
    if (!Array<>::check_(values)) return {};
    const auto array = py::reinterpret_borrow<Array<>>(values);
    const Index rows = array.size() / columns;
    if (!(array.ndim() == 2 ? array.shape(1) == columns : array.ndim() == 1 && columns == 1) ||
        rows < 1 || rows > Learner::few_rows ||
        !(array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_))
      return {};
    return Rows::of(ConstView(array.data(), rows, columns, Eigen::OuterStride<>(columns)));
  }

  // It records the rows and learns from `inputs`: the same, or a filter's estimates of them. A
  // filter's map has too small a ridge to bear noisy rows, even as targets.
  bool take(const Rows& rows, const Rows* y, const Rows& inputs, double* out, Team& team) {
    require(inputs.rows == rows.rows && inputs.columns == rows.columns,
            "the estimates do not match the rows");
    if (!learner.learn(inputs, y, out, team)) return false;
    const Index channels = rows.columns, end = kept_rows * channels;
    last_y.resize(y ? y->columns : 0);
    for (Index i = 0; i < rows.rows; ++i) {
      if (std::ssize(kept) == 3 * end) kept.erase(kept.begin() + end, kept.begin() + 2 * end);
      for (Index c = 0; c < std::ssize(last_y); ++c) last_y[c] = (*y)(i, c);
      for (Index c = 0; c < extent.cols(); ++c) {
        const double value = c < channels ? kept.emplace_back(rows(i, c)) : last_y[c - channels];
        extent(0, c) = std::min(extent(0, c), value), extent(1, c) = std::max(extent(1, c), value);
      }
    }
    rows_fed += rows.rows;
    return true;
  }
};

}  // namespace

void register_online(py::module_ module) {
  py::class_<RecordingLearner>(module, "Learner", py::module_local())
      .def(py::init(&RecordingLearner::of))
      .def_readonly("rows_fed", &RecordingLearner::rows_fed)
      .def("learn", &RecordingLearner::learn)
      .def("learn_few", &RecordingLearner::learn_few)
      .def("results", &RecordingLearner::results);
}

}  // namespace echocast::bindings
