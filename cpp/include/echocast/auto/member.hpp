// One forecaster of a blend: a smoother or an autoregression.
#pragma once

#include <optional>

#include "echocast/auto/autoregression.hpp"
#include "echocast/auto/smoothing.hpp"

namespace echocast::automatic {

enum class Method : std::uint8_t { level, rate, theta, damped_trend, autoregression };

// What is taken out of the series before a member sees it. Without the log, trends are straight.
enum class Adjustment : std::uint8_t { none, seasons, seasons_and_log };

struct Member {
  Method method = Method::level;
  Adjustment adjustment = Adjustment::seasons_and_log;
  std::optional<Autoregression> autoregression = {};
  std::optional<Smoother> smoother = {};
  double weight = 1;
  double error = 0;  // mean squared, one step ahead

  void fields(auto& visit) {
    visit("method", method), visit("adjustment", adjustment), visit("weight", weight);
    visit("smoother", smoother), visit("autoregression", autoregression);
  }

  bool smooths() const { return method != Method::autoregression; }
  bool has_reservoirs() const { return autoregression && autoregression->reservoir_size; }

  bool is_sound(Index regressors) const {
    return method <= Method::autoregression && adjustment <= Adjustment::seasons_and_log &&
           smooths() == smoother.has_value() && smooths() != autoregression.has_value() &&
           (smooths() || autoregression->is_sound(regressors));
  }
};

}  // namespace echocast::automatic
