PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

.PHONY: setup run test lint lock

setup: .venv/.dev

# `make run ARGS="--demo"` passes flags to `fleetmem up`.
run: .venv/.runtime
	$(BIN)/fleetmem up $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -q -n auto --ignore tests/fleet $(ARGS)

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

.venv/.runtime: requirements/runtime.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The aggregator needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet -r requirements/runtime.txt
	$(PIP) install --quiet --no-deps --editable .
	touch $@

.venv/.dev: .venv/.runtime requirements/dev.txt
	$(PIP) install --quiet -r requirements/dev.txt
	touch $@
