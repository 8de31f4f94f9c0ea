// A model as a run of doubles. A type lists its parts once, in `fields`, for both directions.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "echocast/support/types.hpp"

namespace echocast::automatic {

class RecordWriter {
 public:
  explicit RecordWriter(std::vector<double>& out) : out_(out) {}
  void operator()(auto&... parts) { (write(parts), ...); }

 private:
  template <class Part>
  void write(Part& part) {
    if constexpr (std::is_scalar_v<Part>) {
      out_.push_back(double(part));
    } else if constexpr (requires { part.begin(); }) {
      out_.push_back(double(part.size()));
      for (auto& item : part) write(item);
    } else {
      part.fields(*this);
    }
  }

  std::vector<double>& out_;
};

// Trusts nothing, because a record may come from a file.
class RecordReader {
 public:
  explicit RecordReader(std::span<const double> in) : in_(in) {}
  void operator()(auto&... parts) { (read(parts), ...); }

  static void check(bool sound) { require(sound, "the fitted model is damaged"); }

 private:
  double next() {
    check(!in_.empty());
    return std::exchange(in_, in_.subspan(1))[0];
  }

  Index whole(double most) {
    const double value = next();
    check(value >= 0 && value <= most);
    return Index(value);
  }

  template <class Part>
  void read(Part& part) {
    if constexpr (std::is_floating_point_v<Part>) {
      part = next();
    } else if constexpr (std::is_scalar_v<Part>) {
      part = Part(whole(1e12));
    } else if constexpr (requires { part.begin(); }) {
      part.resize(whole(double(in_.size())));
      for (auto& item : part) read(item);
    } else {
      part.fields(*this);
    }
  }

  std::span<const double> in_;
};

}  // namespace echocast::automatic
