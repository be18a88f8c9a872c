PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
MICROPYTHON := build/micropython/installed

.PHONY: demo test lint bench clean

demo: $(INSTALLED)
	$(BIN)/python -m firmware_sim.demo

test: $(INSTALLED) $(MICROPYTHON)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks

clean:
	rm -rf .venv build dist *.egg-info edge/edge_impute/*.so

$(INSTALLED): pyproject.toml setup.py $(wildcard c_kernels/*.[ch]) c_kernels/bind.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# MicroPython's own build with ulab. Without npm the test that needs it skips, except in CI.
$(MICROPYTHON):
	@if command -v npm >/dev/null; then \
	    npm install --silent --no-save --prefix $(@D) @micropython/micropython-webassembly-pyscript@1.29.0-6 && touch $@; \
	fi
