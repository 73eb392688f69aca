PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

.PHONY: setup run deploy test test-oldest prepare-fleet test-fleet bench lint lock

setup: .venv/.dev

# `make run ARGS="--demo"` passes flags to `fleetmem up`.
run: .venv/.runtime
	$(BIN)/fleetmem up $(ARGS)

# `make deploy ARGS="--dry"` passes flags to pyinfra.
deploy: .venv/.deploy
	$(BIN)/pyinfra inventory/hosts.py deploy/site.py $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -q -n auto --ignore tests/fleet $(ARGS)

# The host side, under the oldest Python that it supports and without the aggregator's libraries.
test-oldest: .venv/.oldest
	.venv/oldest/bin/python -m pytest -q -n auto tests/core tests/host $(ARGS)

prepare-fleet: .venv/.dev
	$(BIN)/python -m tests.fleet.lab.prepare
	$(BIN)/python -m tests.fleet.agents.prepare
	$(BIN)/python -m tests.fleet.antigravity.prepare
	$(BIN)/python -m tests.fleet.model.prepare
	$(BIN)/python -m tests.fleet.page.prepare

test-fleet: prepare-fleet
	$(BIN)/pytest -q -n 2 --dist loadgroup tests/fleet $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Only names and versions are written, so the pins work with any package index.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) pyproject.toml --extra deploy --extra dev -o requirements/dev.txt
	$(LOCK) pyproject.toml -c requirements/dev.txt -o requirements/runtime.txt
	$(LOCK) pyproject.toml --extra deploy -c requirements/dev.txt -o requirements/deploy.txt
	printf '%s\n' hypothesis pytest pytest-timeout pytest-xdist | \
		$(subst 3.11,3.9,$(LOCK)) - -o requirements/oldest.txt

.venv/.runtime: requirements/runtime.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The aggregator needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet -r requirements/runtime.txt
	$(PIP) install --quiet --no-deps --editable .
	touch $@

.venv/.deploy: .venv/.runtime requirements/deploy.txt
	$(PIP) install --quiet -r requirements/deploy.txt
	touch $@

.venv/.dev: .venv/.runtime requirements/dev.txt
	$(PIP) install --quiet -r requirements/dev.txt
	touch $@

.venv/.oldest: .venv/.runtime requirements/oldest.txt
	rm -rf .venv/oldest
	python3.9 -m venv .venv/oldest 2>/dev/null || micromamba create --yes --quiet \
		--prefix "$(CURDIR)/.venv/oldest" --override-channels --channel conda-forge python=3.9 pip
	.venv/oldest/bin/python -m pip --disable-pip-version-check install --quiet -r requirements/oldest.txt
	touch $@
