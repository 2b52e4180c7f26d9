PYTHON ?= python3
BIN := .venv/bin
PROJECT := --quiet --constraint constraints.txt --editable ".[dev]"

.PHONY: install test lint demo

install: .venv/installed

# uv is several times quicker than pip, but ignores pip's settings, which may name a mirror or a CPU build
# of torch. So pip brings torch, and takes over if uv fails.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --constraint constraints.txt torch uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode $(PROJECT) || $(BIN)/pip install $(PROJECT)
	touch $@

# The tests start dozens of processes, and each would compile the package again without its bytecode.
test: install
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: install
	$(BIN)/rllib-pareto demo --out demo
