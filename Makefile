PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --only-binary :all: --constraint constraints.txt --editable

.PHONY: race test bench lint clean

race: $(VENV)/.installed  ## the server and four policy services, live in the browser
	$(BIN)/hotlap serve --open $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses 4 --dist loadfile $(ARGS)

bench: $(VENV)/.installed-dev
	$(INSTALL) '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(VENV)/.installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Hotlap needs Python 3.11 to 3.14. Name one, as in: make race PYTHON=python3.13")'
	@$(PYTHON) -c 'import platform as p, sys; sys.exit("Numba has no wheel for an Intel Python on macOS. Use a Python for Apple silicon, or: docker compose up" if (p.system(), p.machine()) == ("Darwin", "x86_64") else 0)'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) '.[dev]'
	touch $@

node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

clean:
	rm -rf $(VENV) node_modules
