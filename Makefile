SHELL := bash
.SHELLFLAGS := -o pipefail -c
PYTHON ?= python3
VENV ?= .venv
# The instruction sets to compile: host, all, or one by name.
ISAS ?= $(or $(ECHOCAST_ISA),host)
BIN := $(abspath $(VENV))/bin
# Python compiles the few modules that it imports; pip would compile all of them.
PIP := $(BIN)/python -m pip install --quiet --no-compile $(if $(PINS),--constraint $(PINS))
WHEELS := $(VENV)/wheels
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc' -not -name '*.so')
NATIVE := $(shell find cpp bench examples -name '*.[ch]pp')
DATA_OPTION := $(if $(DATA),--data $(DATA))
CMAKE := PATH="$(BIN):$$PATH" cmake
CONFIGURE := $(CMAKE) -S . -G Ninja -DPython_EXECUTABLE=$(BIN)/python

.PHONY: install wheel demo test test-oldest docs lint bench accuracy bench-cpp sanitize fuzz portability clean

# Two pips must not install at once. The one safe overlap is asked for below.
ifndef OVERLAP
.NOTPARALLEL:
endif

demo: install
	$(BIN)/python examples/demo.py

install: $(VENV)/echocast-$(ISAS)

test: install $(VENV)/extras $(VENV)/group-test
	$(BIN)/python -m pytest -q

# Builds and tests in an environment of its own, with every lower bound of pyproject.toml as a pin.
test-oldest: $(VENV)/oldest.txt
	$(MAKE) VENV=$(VENV)/oldest PINS=$< $(VENV)/oldest/pinned test

# Sphinx writes the pages of the tutorials and docstrings to docs/generated. They are removed first,
# as it would not run a tutorial again when only the library has changed.
docs: install $(VENV)/extras $(VENV)/group-docs
	rm -rf build/docs docs/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning --doctree-dir build/docs/doctrees docs build/docs/html
	@echo "Open build/docs/html/index.html"

lint: install $(VENV)/extras $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

# TOPIC=esn runs bench/speed_esn.py alone. The tables compare instruction sets.
bench: $(VENV)/echocast-all $(VENV)/extras $(VENV)/group-bench
	for script in bench/speed_$(or $(TOPIC),*).py; do echo; echo "## $$script"; $(BIN)/python $$script || exit; done \
	  | tee $(VENV)/bench.md
	@awk '/^Geometric mean/ { n += $$4; logs += $$4 * log($$NF + 0) } \
	  END { if (n) printf "\nAll %d ratios against third parties: %.1fx\n", n, exp(logs / n) }' $(VENV)/bench.md

# DATA names a folder with the public data files that docs/benchmarks.md lists.
accuracy: install $(VENV)/extras $(VENV)/group-bench
	for script in bench/accuracy_$(or $(TOPIC),*).py; do echo; echo "## $$script"; $(BIN)/python $$script $(DATA_OPTION) || exit; done

bench-cpp: $(VENV)/group-native
	$(CONFIGURE) -B build/programs -DCMAKE_BUILD_TYPE=Release -DECHOCAST_PROGRAMS=ON
	isa=$${ECHOCAST_ISA:-$$($(CMAKE) --build build/programs --target best_isa >&2 && build/programs/best_isa)} && \
	$(CMAKE) --build build/programs --target bench_$$isa && build/programs/bench_$$isa

sanitize: install $(VENV)/extras $(VENV)/group-test
	PATH="$(BIN):$$PATH" tools/sanitize.sh

fuzz: install $(VENV)/extras $(VENV)/group-test
	PYTHONPATH=tests $(BIN)/python tools/fuzz_load.py --seconds $(or $(SECONDS),600)

portability: $(VENV)/echocast-all
	PATH="$(BIN):$$PATH" tools/portability.sh

clean:
	rm -rf build dist docs/generated $(VENV)

$(VENV)/ready:
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade "pip>=25.1"
	touch $@

# The libraries that echocast and the demo need are installed while the C++ compiles.
$(VENV)/echocast-%: $(VENV)/group-native $(SOURCES)
	$(MAKE) --no-print-directory -j2 OVERLAP=1 wheel $(VENV)/dependencies ISAS=$*
	$(PIP) --force-reinstall --no-deps $(WHEELS)/*.whl
	rm -f $(VENV)/echocast-*
	touch $@

# Without isolation the tools' paths stay the same, so only what changed is compiled again. The
# build folder is not that of `pip install .`, which would inherit the choice of instruction sets.
# Ninja would read -j2 from MAKEFLAGS, and leave further cores idle.
wheel: $(VENV)/group-native
	rm -rf $(WHEELS)
	MAKEFLAGS= PATH="$(BIN):$$PATH" $(BIN)/python -m pip wheel --quiet --no-deps --no-build-isolation \
	  -C build-dir=$(VENV)/build -C cmake.define.ECHOCAST_ISAS=$(ISAS) --wheel-dir $(WHEELS) .

$(VENV)/dependencies: $(VENV)/ready pyproject.toml
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' >$@.txt
	$(PIP) --requirement $@.txt --group demo
	touch $@

$(VENV)/oldest.txt: pyproject.toml
	mkdir -p $(VENV)
	grep -oE '"[a-z][^" ]*>=[^"]*"' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' | sort -u >$@

$(VENV)/pinned: $(VENV)/ready $(PINS)
	$(PIP) --requirement $(PINS)
	touch $@

# Every target lists this after the echocast whose wheel it reads.
$(VENV)/extras: $(VENV)/ready pyproject.toml
	$(PIP) "$$(echo $(WHEELS)/*.whl)[all]"
	touch $@

.PRECIOUS: $(VENV)/group-% $(VENV)/echocast-%
$(VENV)/group-%: $(VENV)/ready pyproject.toml
	$(PIP) --group $*
	touch $@
