cmake_minimum_required(VERSION 3.24)
project(echocast LANGUAGES CXX)

option(ECHOCAST_PYTHON "Build the Python extension" OFF)
option(ECHOCAST_PROGRAMS "Build the C++ benchmarks and the example" OFF)
set(ECHOCAST_ISAS all CACHE STRING
    "Instruction sets to build: all, host (the best that this CPU runs), or a list of names")

if(ECHOCAST_ISAS STREQUAL "host")
  try_run(probe_status probe_built ${PROJECT_BINARY_DIR}/probe ${PROJECT_SOURCE_DIR}/cpp/probe/main.cpp
          CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/cpp/include CXX_STANDARD 20
          COMPILE_OUTPUT_VARIABLE probe_log RUN_OUTPUT_VARIABLE isas)
  if(NOT probe_built OR NOT probe_status EQUAL 0)
    message(FATAL_ERROR "Could not find this CPU's instruction set:\n${probe_log}")
  endif()
  string(STRIP ${isas} isas)
elseif(NOT ECHOCAST_ISAS STREQUAL "all")
  set(isas ${ECHOCAST_ISAS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(isas baseline avx2 avx512)
else()
  set(isas baseline)
endif()
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)

if(ECHOCAST_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

# Eigen's headers come from the pinned package eigency unless the caller names a copy.
if(NOT ECHOCAST_EIGEN_DIR)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "from importlib.metadata import distribution as d; print(d('eigency').locate_file('eigency/eigen'))"
    OUTPUT_VARIABLE ECHOCAST_EIGEN_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()

find_package(Threads REQUIRED)
add_library(echocast INTERFACE)
add_library(echocast::echocast ALIAS echocast)
target_include_directories(echocast INTERFACE cpp/include)
target_include_directories(echocast SYSTEM INTERFACE ${ECHOCAST_EIGEN_DIR})
target_link_libraries(echocast INTERFACE Threads::Threads)
target_compile_features(echocast INTERFACE cxx_std_20)
target_compile_options(echocast INTERFACE -fno-math-errno -Wno-ignored-attributes)
# Eigen's AVX-512 assembly kernels quadruple the compile time for a few percent of speed.
target_compile_definitions(echocast INTERFACE EIGEN_USE_AVX512_GEMM_KERNELS=0
                                              EIGEN_USE_AVX512_TRSM_KERNELS=0)

if(ECHOCAST_PYTHON)
  find_package(pybind11 CONFIG REQUIRED)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  # Every unit compiles Eigen and pybind11 afresh, so the files are joined into two units of about
  # equal cost. A new file joins the second.
  set(engine_bindings classify engine features kalman module online readout rows spatial)
  list(TRANSFORM engine_bindings REPLACE ".+" "cpp/bindings/\\0.cpp")
  set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP topics)
  set_source_files_properties(${engine_bindings} PROPERTIES UNITY_GROUP engine)
  # Without fused multiply-adds, a chaotic test system takes one path on every instruction set.
  set_source_files_properties(cpp/bindings/datasets.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off
                                                                   SKIP_UNITY_BUILD_INCLUSION ON)
  # One module an instruction set: a shared object would let baseline code call AVX code.
  foreach(isa IN LISTS isas)
    pybind11_add_module(_${isa} ${bindings})
    set_target_properties(_${isa} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    target_link_libraries(_${isa} PRIVATE echocast)
    target_compile_options(_${isa} PRIVATE ${flags_${isa}})
    target_compile_definitions(_${isa} PRIVATE ECHOCAST_MODULE=_${isa})
    install(TARGETS _${isa} DESTINATION echocast/_kernels)
  endforeach()
  pybind11_add_module(_cpu cpp/probe/module.cpp)
  target_link_libraries(_cpu PRIVATE echocast)
  install(TARGETS _cpu DESTINATION echocast/_kernels)
  install(FILES ${ECHOCAST_EIGEN_DIR}/COPYING.MPL2 DESTINATION echocast/_kernels RENAME EIGEN-LICENSE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "from importlib.metadata import files; print(next(f.locate() for f in files('pybind11') if f.name == 'LICENSE'))"
    OUTPUT_VARIABLE pybind11_license OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${pybind11_license} DESTINATION echocast/_kernels RENAME PYBIND11-LICENSE)
endif()

if(ECHOCAST_PROGRAMS)
  add_subdirectory(examples/cpp)
  add_executable(best_isa cpp/probe/main.cpp)
  target_link_libraries(best_isa PRIVATE echocast)
  file(GLOB benchmarks CONFIGURE_DEPENDS bench/cpp/*.cpp)
  foreach(isa IN LISTS isas)
    add_executable(bench_${isa} ${benchmarks})
    target_link_libraries(bench_${isa} PRIVATE echocast)
    target_compile_options(bench_${isa} PRIVATE ${flags_${isa}})
  endforeach()
endif()
