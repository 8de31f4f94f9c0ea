// Delay vectors, read in place from a series.
#pragma once

#include <span>
#include <vector>

#include "echocast/support/types.hpp"

namespace echocast::measures {

using Times = std::span<const Index>;
using Counts = Eigen::Array<Index, Eigen::Dynamic, 1>;
using TimeTable = Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using TimeRows = Eigen::Ref<const TimeTable>;

// Point t holds every channel at t, then at t + lag, and so on. With `dim` 1 the points are the
// columns of `channels`. Each coordinate is contiguous in time, so loops over time vectorise.
class DelayVectors {
 public:
  DelayVectors(ConstView channels, Index dim = 1, Index lag = 1)
      : channels_(channels.rows()), lag_(lag) {
    require(channels.size() > 0 && dim > 0 && lag > 0 && dim - 1 <= (channels.cols() - 1) / lag,
            "the delay vectors do not fit in the series");
    size_ = channels.cols() - (dim - 1) * lag;
    for (Index delay = 0; delay < dim; ++delay)
      for (Index channel = 0; channel < channels.rows(); ++channel)
        coordinates_.push_back(channels.row(channel).data() + delay * lag);
  }

  Index size() const { return size_; }
  Index dim() const { return std::ssize(coordinates_); }
  Index channels() const { return channels_; }
  Index lag() const { return lag_; }
  const double* coordinate(Index k) const { return coordinates_[k]; }
  double operator()(Index time, Index k) const { return coordinates_[k][time]; }

  // Checks that each time can be followed for `ahead` steps.
  void require_within(Times times, Index ahead = 0) const {
    for (const Index time : times)
      require(ahead >= 0 && time >= 0 && time < size_ - ahead, "a time lies outside the series");
  }

  void require_within(const TimeRows& table, Index ahead) const {
    for (const auto& row : table.rowwise()) require_within({row.data(), size_t(row.size())}, ahead);
  }

 private:
  Index channels_, lag_, size_;
  std::vector<const double*> coordinates_;
};

}  // namespace echocast::measures
