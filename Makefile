PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: reproduce lab test test-slow test-models test-lowest lint results pins wheels

reproduce: .venv/kit
	$(BIN)/vidrec-lab reproduce

lab: .venv/kit
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

test: .venv/dev
	$(PYTEST) -m "not slow and not torch" $(ARGS)

test-slow: .venv/dev
	$(PYTEST) -m "slow and not torch" $(ARGS)

# This installs PyTorch, which can take gigabytes, and downloads small pretrained models.
test-models: .venv/models
	$(PYTEST) -m torch $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# This fetches the public data sets, through MIRROR if that is set. SETS names some of the runs.
results: .venv/models
	PATH="$(CURDIR)/$(BIN):$$PATH" MIRROR="$(MIRROR)" bash results/make.sh $(SETS)

# This target and the next two need uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

wheels:
	.ci/wheels

# The quick tests, with each dependency at the lowest version that pyproject.toml allows.
LOWEST := .venv/lowest
test-lowest: | $(BIN)/python
	uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--editable '.[cluster,bench]'
	uv pip install --quiet --python $(LOWEST) --editable '.[test]'
	$(subst $(BIN),$(LOWEST)/bin,$(PYTEST)) -m "not slow and not torch" $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with make PYTHON=...")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/kit: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/kit

.venv/models: .venv/dev
	$(INSTALL) '.[embed,rivals]'
	touch $@
