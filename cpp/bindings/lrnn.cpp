#include <pybind11/complex.h>

#include "common.hpp"
#include "echocast/lrnn/ranking.hpp"
#include "echocast/lrnn/refine.hpp"

namespace echocast::bindings {
namespace {

using namespace lrnn;
using BlockList = std::vector<std::tuple<Complex, Index, int>>;
using Arrays = std::vector<Array<>>;

// The triangular factor takes the square of this many doubles.
constexpr Index most_columns = 1 << 13;
// Rows absorbed between two checks for an interrupt.
constexpr Index absorbed_rows = 192;

JordanBlocks as_blocks(const BlockList& list) {
  JordanBlocks blocks;
  for (const auto& [value, size, freedom] : list) {
    require(std::isfinite(std::abs(value)) && value.imag() >= 0,
            "an eigenvalue must be finite and not below the real axis");
    require(size >= 1 && size <= most_columns && freedom >= 0 && freedom <= 2, "invalid block");
    blocks.push_back({value, size, Freedom(freedom)});
  }
  require(count_states(blocks) <= most_columns, "too many states");
  return blocks;
}

ConstView as_series(const Array<>& array) {
  const ConstView series = matrix_of(array);
  require(series.size() > 0 && series.cols() <= most_columns, "a series is empty or too wide");
  return series;
}

Sequences as_sequences(const Arrays& arrays) {
  Sequences sequences;
  for (const Array<>& array : arrays) sequences.push_back(as_series(array));
  return sequences;
}

Index as_steps(Index steps) {
  require(steps >= 0 && steps <= Index(1) << 40, "a count of steps is out of range");
  return steps;
}

Matrix allocated(Index rows, Index columns) try {
  return Matrix(rows, columns);
} catch (const std::bad_alloc&) {
  raise_memory_error(rows, columns);
}

ConstView as_readout(const Array<>& array, const JordanBlocks& blocks) {
  const ConstView readout = matrix_of(array);
  require(readout.cols() == count_states(blocks), "the readout does not match the blocks");
  return readout;
}

}  // namespace

void register_lrnn(py::module_ module) {
  module.attr("rounding_ridge") = rounding_ridge;

  module.def("absorb", [](const Array<>& start, const Array<>& samples) {
    Matrix factor = matrix_of(start);
    const ConstView rows = matrix_of(samples);
    require(factor.rows() == rows.cols() && factor.cols() == rows.cols(), "shapes do not match");
    run(1, [&](Team& team) {
      for (Index first = 0; first < rows.rows(); first += absorbed_rows) {
        team.checkpoint();
        absorb_rows(
            writable(factor),
            view(rows.middleRows(first, std::min<Index>(absorbed_rows, rows.rows() - first))));
      }
    });
    return factor;
  });

  module.def("solve", [](const BlockList& list, const Array<>& array, double ridge) {
    const ConstView series = as_series(array);
    const Trajectories trajectories(as_blocks(list), series.rows());
    return run(1, [&](Team& team) -> Matrix {
      return Projection(trajectories, series, ridge, team).weights().transpose();
    });
  });

  module.def("roll_out", [](const BlockList& list, Index length, const Array<>& weights,
                            Index first, Index steps) {
    const JordanBlocks blocks = as_blocks(list);
    const Trajectories trajectories(blocks, as_steps(length));
    const ConstView readout = as_readout(weights, blocks);
    Matrix out = allocated(as_steps(steps), readout.rows());
    run(1,
        [&](Team& team) { roll_out(trajectories, readout, as_steps(first), writable(out), team); });
    return out;
  });

  module.def("roll_out_dense",
             [](const Array<>& matrix, const Vector& state, Index steps, Index channels) {
               const ConstView weights = matrix_of(matrix);
               require(weights.rows() == state.size() && weights.cols() == state.size() &&
                           channels >= 0 && channels <= state.size(),
                       "shapes do not match");
               Matrix out = allocated(as_steps(steps), channels);
               run(1, [&](Team& team) { roll_out_dense(weights, state, writable(out), team); });
               return out;
             });

  module.def("jordan_readout", [](const BlockList& list, Index length, const Array<>& weights,
                                  Index origin) {
    const JordanBlocks blocks = as_blocks(list);
    return jordan_readout(blocks, as_steps(length), as_readout(weights, blocks), as_steps(origin));
  });

  module.def("next_step_filter", [](const BlockList& list, Index length, double ridge) {
    return run(1, [&](Team& team) {
      return next_step_filter(as_blocks(list), as_steps(length), ridge, team);
    });
  });

  module.def("prefix_errors", [](const BlockList& list, const Arrays& arrays) {
    const Sequences sequences = as_sequences(arrays);
    return run(1, [&](Team& team) { return prefix_errors(as_blocks(list), sequences, team); });
  });

  module.def("omission_losses", [](const BlockList& list, const Arrays& arrays, double ridge) {
    const Sequences sequences = as_sequences(arrays);
    return run(
        1, [&](Team& team) { return omission_losses(as_blocks(list), sequences, ridge, team); });
  });

  module.def("elimination_order",
             [](const BlockList& list, const Arrays& arrays, Index kept, double ridge) {
               require(kept >= 0 && kept <= std::ssize(list), "more blocks kept than there are");
               const Sequences sequences = as_sequences(arrays);
               return run(1, [&](Team& team) {
                 return elimination_order(as_blocks(list), sequences, kept, ridge, team);
               });
             });

  module.def("refine", [](const BlockList& list, const Arrays& arrays, int steps, double rounding,
                          double goal) {
    const Sequences sequences = as_sequences(arrays);
    const BlockFit fit = run(1, [&](Team& team) {
      return refine(as_blocks(list), sequences, {steps, rounding, goal}, team);
    });
    std::vector<Complex> values;
    for (const JordanBlock& block : fit.blocks) values.push_back(block.value);
    return std::pair(values, fit.squared_error);
  });
}

}  // namespace echocast::bindings
