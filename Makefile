PYTHON ?= python3
HOST ?= 127.0.0.1
PORT ?= 8000
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench

run: $(VENV)/.server
	@exec $(BIN)/m2-server up --host $(HOST) --port $(PORT)

# SLOW=1 adds the tests that CI runs too: faults, fuzzing, the wheel, other encoders.
test: $(VENV)/.test $(if $(SLOW),$(VENV)/.slow)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --maxschedchunk 2 $(if $(SLOW),,-m "not slow") $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	M2_DATA_DIR=$(VENV)/lint-data $(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("M2 Insights needs Python 3.11 or later; try: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.server: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV); the first time takes a minute or two."
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.test $(VENV)/.slow $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing the $* packages into $(VENV)."
	@$(INSTALL) --editable '.[$*]'
	@touch $@ $(VENV)/.server

# New secrets for docker-compose.yml.
.env:
	@umask 077; $(PYTHON) -c 'import secrets; [print(f"{name}={secrets.token_hex(32)}") for name in ("M2_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")]' > $@
