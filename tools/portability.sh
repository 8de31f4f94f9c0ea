#!/usr/bin/env bash
# The C++ checks with Clang and on ARM64, and the installed wheel on an x86 CPU without AVX. Run it
# through `make portability`. On Debian it needs clang, g++-aarch64-linux-gnu and qemu-user.
# Clang must be 16 or newer; name another than the default as in CLANG=clang++-16.
set -euo pipefail

# Usage: programs NAME ISA cmake-arguments...
programs() {
  cmake -S . -B "build/$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DECHOCAST_PROGRAMS=ON \
    -DPython_EXECUTABLE="$(command -v python)" -DECHOCAST_ISAS="$2" "${@:3}" >/dev/null
  cmake --build "build/$1" --parallel "$(nproc)"
}

echo "== Clang"
programs clang avx2 -DCMAKE_CXX_COMPILER="${CLANG:-clang++}"
build/clang/bench_avx2 --check
build/clang/examples/cpp/forecast_lorenz

echo "== ARM64"
programs arm64 baseline -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
qemu-aarch64 -L /usr/aarch64-linux-gnu build/arm64/bench_baseline --check
qemu-aarch64 -L /usr/aarch64-linux-gnu build/arm64/examples/cpp/forecast_lorenz

echo "== x86-64 without AVX"
qemu-x86_64 -cpu Nehalem "$(command -v python)" - <<'PYTHON'
import echocast as ec

x = ec.datasets.lorenz63(2100)
errors = [ec.metrics.nrmse(x[2000:], m.fit(x[:2000]).forecast(100)) for m in (ec.ESN(60), ec.NGRC())]
exponent = ec.measures.lyapunov_exponent(ec.datasets.logistic(2000)).value
print(ec.build_info()["isa"], errors, exponent)
assert ec.build_info()["available"] == ["baseline"] and max(errors) < 0.01 and abs(exponent - 0.693) < 0.02
PYTHON
