PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
SOURCE := twiceshy worker.py workflows activities twiceshy_core

.PHONY: demo test test-all test-exhaustive components lint lock

demo: .venv/.runtime
	@$(BIN)/twiceshy demo

test: .venv/.dev
	@$(BIN)/python -m compileall -q $(SOURCE)  # the tests start many processes
	$(BIN)/pytest -q -n 4 --dist worksteal

test-all: test components
	$(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder -m 'heavy and not exhaustive'

test-exhaustive: .venv/.dev
	$(BIN)/pytest -q -n 3 -m exhaustive

components:
	@for component in .ci/install/*; do $$component || exit; done

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/.dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
		pyproject.toml -o requirements.lock
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
		pyproject.toml --group dev --all-extras -c requirements.lock -o requirements-dev.lock

.venv/.runtime: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=python3.11")'
	@echo "Installing twiceshy into .venv ..."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(PIP) -r requirements.lock
	@$(PIP) --no-deps -e .
	@$(BIN)/python -m compileall -q $(SOURCE)
	@touch $@

.venv/.dev: .venv/.runtime requirements-dev.lock
	@$(PIP) -r requirements-dev.lock
	@touch $@
