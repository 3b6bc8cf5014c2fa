PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: reproduce lab test test-slow lint results pins

reproduce: .venv/kit
	$(BIN)/vidrec-lab reproduce

lab: .venv/kit
	$(BIN)/jupyter lab notebooks

test: .venv/dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/dev
	$(PYTEST) -m slow $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder laid out as results/README.md describes.
DATA ?= ../shared/data
results: .venv/dev
	PATH="$(CURDIR)/$(BIN):$$PATH" bash results/make.sh "$(DATA)"

pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with make PYTHON=...")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/kit: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/kit
