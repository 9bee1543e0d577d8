# The work is CMake's; this gives it short names and installs missing packages first.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SAMPLE := $(BUILD)/sample.sqlite

.PHONY: all demo test captures compat lint format bench fuzz install deb tarball wheel \
	test-packages test-gpu clean
MAKEFLAGS += --no-print-directory

all:
	@scripts/dependencies build
	@cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX="$(PREFIX)" $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS)

demo: all $(if $(TRACE),,$(SAMPLE))
	$(BUILD)/nspan summary "$${TRACE:-$(SAMPLE)}"

$(SAMPLE): tools/sample.py tools/synthetic.py | all
	@scripts/dependencies demo
	python3 -B tools/sample.py $@

test:
	@scripts/dependencies build test
	@$(MAKE) all
	@cmake --build $(BUILD) --parallel $(JOBS) --target test_programs
	@scripts/run-tests $(BUILD)

captures:
	@scripts/dependencies captures
	@scripts/captures $(CAPTURES)

# build-release exits with 77 where the git history is absent, and has then said that it skips.
compat: all
	@scripts/dependencies demo
	@if scripts/build-release $(BUILD)/release; then \
		NSPAN_BUILD=$(BUILD) NSPAN_RELEASE=$(BUILD)/release \
		python3 -B -m unittest discover -v -s tests/compat; \
	else test $$? = 77; fi

lint:
	@scripts/dependencies build test lint
	@scripts/lint

format:
	@scripts/dependencies lint
	@find src include tests examples -name '*.[ch]' -exec clang-format -i {} +

bench:
	@scripts/dependencies build test bench
	@$(MAKE) all
	@cmake --build $(BUILD) --parallel $(JOBS) --target test_programs
	@scripts/build-release $(BUILD)/release || test $$? = 77
	NSPAN_BUILD=$(BUILD) python3 -B bench/run.py $(CASES)

fuzz:
	@scripts/dependencies build test lint
	@scripts/fuzz $(FUZZ_SECONDS)

install: all
	@DESTDIR="$(DESTDIR)" cmake --install $(BUILD)

deb tarball wheel:
	@scripts/dependencies build package
	@scripts/package $@ $(BUILD)

test-packages:
	@scripts/dependencies build test
	@$(MAKE) all
	@$(MAKE) tarball
	@$(MAKE) wheel
	@cmake --build $(BUILD) --parallel $(JOBS) --target make_report
	NSPAN_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/cli \
	python3 -B -m unittest discover -v -s tests/packages

test-gpu:
	@scripts/test-gpu $(BUILD)

clean:
	rm -rf $(BUILD) build-*
