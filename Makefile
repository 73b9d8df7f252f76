PYTHON ?= python3
BIN := .venv/bin

.PHONY: audit test lint

audit: .venv/installed
	$(BIN)/closedform audit

test: .venv/installed
	$(BIN)/pytest -q -n 2 --dist loadfile -ra

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@
