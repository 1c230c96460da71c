PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
FRESH_KERNELS := .venv/.kernels

.PHONY: demo test lint constraints

demo: $(FRESH_KERNELS)
	$(BIN)/jostle demo --out out/demo

test: lint $(FRESH_KERNELS)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/constraints
	build/constraints/bin/python -m pip install --quiet --editable ".[dev]"
	build/constraints/bin/python -m pip freeze --exclude-editable > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt --editable ".[dev]"
	touch $@

# numba notices an edit to a kernel's own file, but not to a file that it calls into.
$(FRESH_KERNELS): $(shell grep -rl --include='*.py' runtime.kernels src) $(INSTALLED)
	find src -name '*.nb[ic]' -delete
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("jostle needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
