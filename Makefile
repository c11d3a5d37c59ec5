# On Debian, each target first installs whatever it lacks. CONTRIBUTING.md describes them.

VENV ?= .venv
BUILD ?= build/wheel
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# For `make wheels`.
MACHINES ?= x86_64 aarch64

# For `make bench`: the folder of data, some cases, some peers, and bench/compare.py's flags.
DATA ?=
CASES ?=
PEERS ?= intelex scikit-learn
BENCH_FLAGS ?=
# For `make bench-reading`.
CSV ?=

# For `make fuzz`: the targets, which run one after the other, and the time for each.
FUZZ_TARGETS ?= data stream cache model
FUZZ_SECONDS ?= 600

BIN := $(abspath $(VENV))/bin
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
# Packages are installed without bytecode, so that only what is imported is ever compiled.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: build demo sdist dist wheels docs test test-install lint sanitize fuzz clean
.PHONY: bench bench-gram bench-small bench-limits bench-large bench-ranks bench-reading bench-tuning
.PHONY: bench-accuracy bench-science
.NOTPARALLEL:

# Installs the Python package and the command into $(VENV). The targets below go on from the same
# CMake folder, so the library is compiled once.
build: needs-build
	$(BIN)/python -m pip install --verbose --no-build-isolation --no-deps --force-reinstall \
	  --config-settings=build-dir=$(BUILD) .

demo: needs-demo build
	$(BIN)/python examples/demo.py

sdist: needs-sdist
	rm -f dist/mercer-*.tar.gz
	$(BIN)/python -m build --no-isolation --sdist --outdir dist

# The sdist, and the one manylinux wheel that suits this Python.
dist: needs-wheels sdist
	rm -f dist/mercer-*.whl
	$(BIN)/python scripts/build_wheels.py dist --native

# Every manylinux wheel. Each machine's library is compiled once, in build/MACHINE.
wheels: needs-wheels
	rm -rf dist/wheels
	$(BIN)/python scripts/build_wheels.py dist/wheels --machines $(MACHINES)

test: needs-test build sdist
	cmake -B $(BUILD) -DMERCER_BUILD_TESTS=ON
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(JOBS) --progress
	PATH="$(BIN):$$PATH" MERCER_BUILD_DIR=$(abspath $(BUILD)) OPENBLAS_NUM_THREADS=1 \
	  $(BIN)/python -m pytest --numprocesses $(JOBS) --dist loadfile

# Each way to install, from nothing; each wheel on other systems; and the C++ tests as the wheels'
# compiler builds them.
test-install: needs-test needs-test-install sdist wheels
	$(BIN)/python -m pytest -m from_scratch tests/package

lint: needs-lint needs-test build
	cmake -B $(BUILD) -DMERCER_BUILD_TESTS=ON -DMERCER_BUILD_BENCHMARKS=ON \
	  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	PATH="$(BIN):$$PATH" scripts/lint $(BUILD)

# The manual, as a site that starts at build/site/index.html. A warning is an error.
docs: needs-docs build
	rm -rf docs/reference/api build/site
	PATH="$(BIN):$$PATH" $(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir docs \
	  --doctree-dir build/site-cache --fresh-env . build/site

sanitize: needs-test
	cmake --preset sanitize
	cmake --build --preset sanitize
	ctest --preset sanitize --parallel $(JOBS) --progress

# The corpus grows from run to run in build/fuzz/corpus. An input that fails is saved in build/fuzz.
fuzz: needs-fuzz
	cmake --preset fuzz
	cmake --build --preset fuzz
	$(BIN)/python tests/fuzz/seeds.py build/fuzz/corpus
	for target in $(FUZZ_TARGETS); do \
	  UBSAN_OPTIONS=print_stacktrace=1 build/fuzz/tests/fuzz/fuzz_$$target build/fuzz/corpus/$$target \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=2048 -malloc_limit_mb=1024 \
	    -print_final_stats=1 -artifact_prefix=build/fuzz/$$target- || exit; \
	done

bench: needs-data needs-bench build $(if $(CASES),,bench-gram bench-small)
	$(BIN)/python bench/compare.py $(CASES) --data "$(DATA)" --json $(BUILD)/bench.json \
	  $(BENCH_FLAGS) --peers $(PEERS)
	$(BIN)/python bench/page.py $(BUILD)/bench.json --plot $(BUILD)/speed.png

needs-data:
	@test -d "$(DATA)" || { echo "Pass DATA=FOLDER, a folder of the data in docs/benchmarks.md" >&2; exit 2; }

bench-small: needs-data needs-bench build
	$(BIN)/python bench/latency.py --data "$(DATA)"
	$(BIN)/python bench/tiny_ridge.py
	$(BIN)/python bench/outputs.py

bench-gram: needs-bench build
	cmake -B $(BUILD) -DMERCER_BUILD_BENCHMARKS=ON
	cmake --build $(BUILD) --target mercer_gram_bench
	$(BIN)/python bench/gram.py $(BUILD)/bench/mercer_gram_bench --json $(BUILD)/bench-gram.json

bench-limits: needs-data needs-bench build
	$(BIN)/python bench/budgets.py --data "$(DATA)"
	$(BIN)/python bench/budgets.py a9a ijcnn1 letter news20 california magic --data "$(DATA)" \
	  --time --methods
	$(BIN)/python bench/certificates.py --data "$(DATA)"
	$(BIN)/python bench/limits.py covtype --data "$(DATA)" --seconds 10 --methods auto
	$(BIN)/python bench/limits.py --data "$(DATA)" --seconds 2 --megabytes 100
	$(BIN)/python bench/error_against_time.py --data "$(DATA)" \
	  --plot $(BUILD)/error-against-time.png

bench-accuracy: needs-data needs-bench build
	$(BIN)/python bench/accuracy.py $(CASES) --data "$(DATA)"

bench-science: needs-data needs-bench needs-science build
	$(BIN)/python bench/science.py $(CASES) --data "$(DATA)"

bench-tuning: needs-data needs-bench build
	$(BIN)/python bench/tuning.py --data "$(DATA)" $(BENCH_FLAGS)

bench-large: needs-bench build
	PATH="$(BIN):$$PATH" $(BIN)/python bench/large.py

bench-ranks: needs-data needs-bench needs-test build
	PATH="$(BIN):$$PATH" $(BIN)/python bench/ranks.py --data "$(DATA)"

bench-reading: needs-bench build
	PATH="$(BIN):$$PATH" $(BIN)/python bench/reading.py "$(CSV)"

clean:
	rm -rf build dist

needs-%:
	@scripts/install-missing $(VENV) $*
