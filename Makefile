# Each target installs what it needs. Tools go in TOOLS, outside the checkout.
export TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/firn
export PATH := $(TOOLS)/rust/bin:$(TOOLS)/tools/bin:$(HOME)/.cargo/bin:$(PATH)
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
PYTHON := $(TOOLS)/venv/bin/python
# Make looks for a lone command on the PATH that it started with.
CARGO := env cargo

.PHONY: demo build test samples lint bench simulate mutate dist rust wasm-runner python

demo: build
	@$(TARGET)/debug/firn demo

# Building the whole workspace gives its dependencies one set of features, so they are compiled once.
build: rust
	$(CARGO) build --locked --workspace --bins --examples

test: build wasm-runner python
	$(CARGO) test --locked --workspace
	CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER=wasm-bindgen-test-runner \
		$(CARGO) test --locked --target wasm32-unknown-unknown --lib -p firn-kit -p firn-servicenow
	cd tests/python && FIRN_BINARIES=$(TARGET)/debug $(PYTHON) -m unittest

samples: build python
	FIRN_BINARIES=$(TARGET)/debug $(PYTHON) tests/python/check_samples.py $(SAMPLES)

lint: rust python
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --target wasm32-unknown-unknown \
		-p firn-servicenow-sensor -p firn-example-sensor -p firn-rogue-sensor -- -D warnings
	cd tests/python && $(PYTHON) -m ruff format --check && $(PYTHON) -m ruff check && $(PYTHON) -m mypy .
	$(TOOLS)/venv/bin/shellcheck .ci/run scripts/*

bench: release python
	FIRN_BINARIES=$(TARGET)/release $(PYTHON) tests/python/bench.py $(PARTS)

SEEDS ?= 10000
simulate: release
	$(TARGET)/release/firn-simulation --seeds $(SEEDS)

mutate: rust
	scripts/mutate

dist: build
	mkdir -p dist
	cp $(TARGET)/guests/wasm32-unknown-unknown/guest/firn_servicenow_sensor.wasm dist/servicenow-sensor.wasm
	cd dist && $$(command -v sha256sum || echo shasum -a 256) servicenow-sensor.wasm | tee servicenow-sensor.wasm.sha256

.PHONY: release
release: rust
	$(CARGO) build --locked --release --workspace --bins

rust wasm-runner python:
	@scripts/set-up $@
