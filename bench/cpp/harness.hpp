// Times a kernel, checks its answer and prints its share of this machine's measured peak.
#pragma once

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "echocast/support/simd.hpp"

namespace bench {

// With --check every kernel runs once on a small input, which suits emulators and sanitizers.
inline bool check_only = false;
inline int failures = 0;
inline double peak_flops = 0;  // of one core

inline echocast::Index size(echocast::Index timed, echocast::Index checked) {
  return check_only ? checked : timed;
}

// The best of several runs, in seconds.
inline double seconds(const std::function<void()>& job) {
  double best = 1e300, total = 0;
  for (int run = 0; run == 0 || (!check_only && (run < 3 || total < 0.3)); ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    total += taken.count();
  }
  return best;
}

// `flops` counts the useful arithmetic of one run of `job` on one core; it is 0 for a search.
inline void time(const std::string& name, double flops, const std::function<void()>& job) {
  const double taken = seconds(job);
  if (check_only) return;
  std::printf("%-56s %9.3f ms", name.c_str(), 1e3 * taken);
  if (flops > 0)
    std::printf(" %6.1f GFLOP/s %4.0f%% of peak", flops / taken / 1e9,
                100 * flops / taken / peak_flops);
  std::puts("");
}

inline void expect(const std::string& name, double error, double tolerance) {
  const bool passed = error <= tolerance;
  failures += !passed;
  if (check_only || !passed)
    std::printf("%-52s %s (error %.1e)\n", name.c_str(), passed ? "ok" : "FAILED", error);
}

// Each file of benchmarks registers itself: `static bench::Topic topic("name", [] { ... });`.
struct Topic {
  std::string name;
  std::function<void()> run;
  Topic(std::string name, std::function<void()> run) : name(name), run(run) {
    all().push_back(this);
  }
  static std::vector<const Topic*>& all() {
    static std::vector<const Topic*> topics;
    return topics;
  }
};

}  // namespace bench
