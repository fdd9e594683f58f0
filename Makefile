.PHONY: setup demo test lint lock
BIN := .venv/bin
# The URL reaches the demo through the environment, unexpanded, so that it stays text.
override URL := $(value URL)
export URL

setup:
	@scripts/setup

demo: setup
	@$(BIN)/python examples/demo.py "$$URL"

test: setup
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev \
		pyproject.toml --output-file requirements.lock
