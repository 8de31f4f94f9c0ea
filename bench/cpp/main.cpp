// Usage: bench_<isa> [--check] [topic]
#include "harness.hpp"

// Independent chains of multiply-adds that never leave the registers.
[[gnu::flatten]] static double measure_peak() {
  using namespace echocast::simd;
  constexpr long chains = 12, rounds = 5'000'000;
  static volatile double factor = 0.999;
  [[maybe_unused]] static volatile double sink;
  const double taken = bench::seconds([] {
    const Pack scale = broadcast(factor);
    Pack sums[chains];
    unroll<chains>([&](auto i) { sums[i] = broadcast(factor + i); });
    for (long round = 0; round < rounds; ++round)
      unroll<chains>([&](auto i) { sums[i] = pmadd(sums[i], scale, scale); });
    unroll<chains>([&](auto i) { sink = predux(sums[i]); });
  });
  return 2.0 * width * chains * rounds / taken;
}

int main(int count, char** arguments) {
  std::string only;
  for (int i = 1; i < count; ++i) {
    const std::string argument = arguments[i];
    argument == "--check" ? void(bench::check_only = true) : void(only = argument);
  }
  if (!bench::check_only) {
    bench::peak_flops = measure_peak();
    std::printf("Peak of one core with %d doubles a vector: %.1f GFLOP/s\n",
                int(echocast::simd::width), bench::peak_flops / 1e9);
  }
  for (const auto* topic : bench::Topic::all())
    if (only.empty() || only == topic->name) topic->run();
  return bench::failures > 0;
}
