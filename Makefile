SHELL := bash
IN_ENV := source scripts/activate &&

.PHONY: demo test lint setup reference

demo: setup  ## Weigh simulated pigs through the real nodes
	@$(IN_ENV) python scripts/demo.py demo

test: setup  ## Run the tests
	@$(IN_ENV) python -m pytest

lint: setup  ## Check style, types and the direction of imports
	@$(IN_ENV) pip install -q -e '.[lint]' && ruff check . && ruff format --check . && mypy && lint-imports

setup:  ## Make .venv and build the messages
	@scripts/setup

reference: setup  ## Rewrite config/pig_weight.yaml and docs/parameters.md from the settings
	@$(IN_ENV) python scripts/write_reference.py
