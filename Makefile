PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc' -not -name '*.so')
NATIVE := $(shell find cpp bench examples -name '*.[ch]pp')
DATA_OPTION := $(if $(DATA),--data $(DATA))
CMAKE := PATH="$(BIN):$$PATH" cmake
CONFIGURE := $(CMAKE) -S . -G Ninja -DPython_EXECUTABLE=$(BIN)/python

.PHONY: demo test lint bench accuracy bench-cpp sanitize fuzz portability clean

demo: $(VENV)/echocast $(VENV)/group-demo
	$(BIN)/python examples/demo.py

test: $(VENV)/echocast $(VENV)/group-test
	$(BIN)/python -m pytest -q

lint: $(VENV)/echocast $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

# TOPIC=esn runs bench/speed_esn.py alone.
bench: $(VENV)/echocast $(VENV)/group-bench
	for script in bench/speed_$(or $(TOPIC),*).py; do echo; echo "## $$script"; $(BIN)/python $$script || exit; done

# DATA names a folder with the public data files that docs/benchmarks.md lists.
accuracy: $(VENV)/echocast $(VENV)/group-bench
	for script in bench/accuracy_$(or $(TOPIC),*).py; do echo; echo "## $$script"; $(BIN)/python $$script $(DATA_OPTION) || exit; done

bench-cpp: $(VENV)/group-native
	$(CONFIGURE) -B build/programs -DCMAKE_BUILD_TYPE=Release -DECHOCAST_PROGRAMS=ON
	isa=$${ECHOCAST_ISA:-$$($(CMAKE) --build build/programs --target best_isa >&2 && build/programs/best_isa)} && \
	$(CMAKE) --build build/programs --target bench_$$isa && build/programs/bench_$$isa

sanitize: $(VENV)/echocast $(VENV)/group-test
	PATH="$(BIN):$$PATH" tools/sanitize.sh

fuzz: $(VENV)/echocast
	$(BIN)/python tools/fuzz_load.py --seconds $(or $(SECONDS),600)

portability: $(VENV)/echocast
	PATH="$(BIN):$$PATH" tools/portability.sh

clean:
	rm -rf build dist $(VENV)

$(VENV)/ready:
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade "pip>=25.1"
	touch $@

# Without isolation the tools' paths stay the same, so only what changed is compiled again.
$(VENV)/echocast: $(VENV)/group-native $(SOURCES)
	PATH="$(BIN):$$PATH" $(PIP) --no-build-isolation ".[all]"
	touch $@

.PRECIOUS: $(VENV)/group-%
$(VENV)/group-%: $(VENV)/ready pyproject.toml
	$(PIP) --group $*
	touch $@
