# Each target sets up .venv by itself. For another interpreter: make PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin

.PHONY: verify test lint gate bench faults

verify: .venv/base
	$(BIN)/omdcheck verify --prove

test: .venv/dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

gate: .venv/base
	$(BIN)/python -m tests.campaigns references

bench: .venv/dev
	$(BIN)/python -m benchmarks

faults: .venv/dev
	$(BIN)/python -m tests.campaigns families
	$(BIN)/python -m tests.campaigns planted
	$(BIN)/python -m tests.campaigns faults

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[plot,prove]'
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --editable '.[plot,prove,parquet,dev,peers]'
	touch $@
