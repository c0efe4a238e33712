# The newest Python for which every locked package has a wheel. uv finds it, or fetches it.
PYTHON ?= $(shell cat .python-version)
CORES ?= 8
BIN := .venv/bin
UV := $(or $(shell command -v uv),.uv/bin/uv)

.PHONY: setup study test test-slow test-cluster test-install bench lint lock schema

setup: .venv/.installed

study: setup
	@$(BIN)/snakemake --cores $(CORES) $(ARGS)

test: setup
	$(BIN)/pytest -n auto --dist worksteal -m "not (slow or cluster or install)" $(ARGS)

test-slow: setup
	$(BIN)/pytest -n auto --dist worksteal -m "slow" $(ARGS)

test-cluster: setup
	tests/cluster/with_slurm.sh $(BIN)/pytest -m cluster tests/cluster $(ARGS)

test-install: setup
	$(BIN)/pytest -m install tests/test_packaging.py $(ARGS)

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --config offline=true

schema: setup
	$(BIN)/python -c "from hdlss.config.schema import update_schema_file; update_schema_file()"

lock: | $(UV)
	$(UV) pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.14 \
		--upgrade --generate-hashes --no-annotate --custom-compile-command "make lock" --quiet \
		--output-file requirements.lock

.venv/.installed: requirements.lock pyproject.toml | $(UV)
	@UV='$(UV)' envs/setup.sh '$(PYTHON)'
	@touch $@

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv || \
		{ python3 -m venv .uv && .uv/bin/pip install --quiet uv; }
