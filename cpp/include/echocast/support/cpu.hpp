// Which builds this CPU can run. Compile it for the baseline only.
#pragma once

#include <string>
#include <vector>

namespace echocast {

// Best last.
inline std::vector<std::string> supported_instruction_sets() {
  std::vector<std::string> names{"baseline"};
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd");
  if (avx2) names.push_back("avx2");
  if (avx2 && avx512) names.push_back("avx512");
#endif
  return names;
}

}  // namespace echocast
