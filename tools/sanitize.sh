#!/usr/bin/env bash
# The tests under AddressSanitizer and UndefinedBehaviorSanitizer, then the threaded ones under
# ThreadSanitizer. Run it through `make sanitize`. It needs GCC on Linux.
# Usage: sanitize.sh [address|thread [pytest-arguments...]]
set -euo pipefail
only=${1:-both}
[[ $only =~ ^(both|address|thread)$ ]] || { echo "expected address or thread, got $only" >&2 && exit 2; }
isa=${ECHOCAST_ISA:-$(python -c 'import echocast; print(echocast.build_info()["isa"])')}

# Usage: under NAME SANITIZERS RUNTIME pytest-arguments...
under() {
  local folder=$PWD/build/$1 sanitizers=$2 runtime=$3
  shift 3
  cmake -S . -B "$folder" -G Ninja -DECHOCAST_PYTHON=ON -DECHOCAST_ISAS="$isa" \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS" \
    -DCMAKE_CXX_FLAGS="-fsanitize=$sanitizers -fno-sanitize-recover=all" \
    -DPython_EXECUTABLE="$(command -v python)" -Dpybind11_DIR="$(python -m pybind11 --cmakedir)" >/dev/null
  cmake --build "$folder" --parallel "$(nproc)"
  rm -rf "$folder/site" && mkdir "$folder/site" && cp -r python/echocast "$folder/site"
  rm -f "$folder"/site/echocast/_kernels/*.so && cmake --install "$folder" --prefix "$folder/site" >/dev/null
  # Python is not instrumented, so the runtime has to come first. Its leaks at exit are not ours.
  setarch -R env PYTHONPATH="$folder/first:$folder/site" OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 \
    TSAN_OPTIONS=halt_on_error=1 \
    LD_PRELOAD="$(c++ -print-file-name="$runtime") $(c++ -print-file-name=libstdc++.so)" \
    python -m pytest -q --capture=sys "$@"
}

if [[ $only != thread ]]; then
  # A sanitizer reserves terabytes of address space, so it cannot run under a cap on that.
  under address address,undefined libasan.so -k "not cap_on_memory" "${@:2}"
fi
if [[ $only != address ]]; then
  # polars crashes at import under ThreadSanitizer. These tests do not use it, so they get a stand-in.
  mkdir -p build/thread/first
  echo 'from_pandas = DataFrame = LazyFrame = Series = type("Absent", (), {})' >build/thread/first/polars.py
  under thread thread libtsan.so -k "threads or thread_count or seam or is_cut or ctrl_c" \
    tests/test_{hard_inputs,threads}.py tests/{auto,calendar,classify,direct,engine,features,measures,spatial} "${@:2}"
fi
