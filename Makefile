# Each target sets up what it needs in .venv, at the versions in requirements.lock.
# Pass options with ARGS, as in: make run ARGS="--port 8080"

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
LOCK := requirements.lock
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint $(LOCK) --editable

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help run test test-browser lint format bench openapi lock

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

run: $(VENV)/has-service ## start the service on http://127.0.0.1:8000
	$(BIN)/thetahat serve $(ARGS)

test: $(VENV)/has-dev ## run every test that needs no browser
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --ignore tests/browser $(ARGS)

test-browser: $(VENV)/has-dev ## test the page in the chromium on PATH
	$(BIN)/pytest tests/browser $(ARGS)

lint: $(VENV)/has-dev ## check style, formatting, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/has-dev ## sort imports and format the code
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

bench: $(VENV)/has-dev $(VENV)/has-peers ## time thetahat beside its peers
	$(BIN)/python -m benchmarks $(ARGS)

openapi: $(VENV)/has-service ## rewrite openapi/openapi.json
	$(BIN)/thetahat openapi openapi/openapi.json

lock: ## pin the newest versions that pyproject.toml allows
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	"$$scratch/bin/python" -m pip install --quiet --editable ".[dev,peers]"; \
	"$$scratch/bin/python" -m pip freeze --exclude-editable > $(LOCK)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "thetahat needs Python 3.11 or later: set PYTHON, as in make run PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-service: pyproject.toml $(LOCK) | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/has-%: pyproject.toml $(LOCK) | $(BIN)/pip
	$(INSTALL) ".[$*]"
	@touch $@ $(VENV)/has-service
