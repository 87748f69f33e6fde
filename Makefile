# `make test BPY=4.2` picks the Blender version; each has an environment of its own.
BPY ?= auto
PYTHON ?= $(shell command -v python3 || command -v python)
VENV ?= .venv$(if $(filter auto,$(BPY)),,-$(BPY))
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTEST_ARGS ?=
BENCH_ARGS ?=
TESTS ?= not packaging

.PHONY: demo demo-suite test test-packaging lint zip bench docs

# The demo scene has mistakes, so exit code 1 is the right one.
demo: $(VENV)/.has-core
	$(BIN)/python examples/tea_table.py build/demo/tea_table.blend
	$(BIN)/scenecheck check build/demo/tea_table.blend --task examples/l2_tea_table.json \
		--csv build/demo/failures.csv || test $$? -eq 1
	@echo "The scene's mistakes are on purpose. The table is in build/demo/failures.csv."

# Both agents fail some tasks, and one script hangs until the time limit.
demo-suite: $(VENV)/.has-core
	$(BIN)/python examples/suite/make_suite.py build/suite
	for agent in synthetic-a synthetic-b; do \
		$(BIN)/scenecheck suite build/suite/synthetic-tasks.jsonl build/suite/$$agent \
			--out build/suite/runs/$$agent --run-scripts --timeout 10 || test $$? -eq 1 || exit 2; \
	done
	$(BIN)/scenecheck report build/suite/runs/synthetic-a build/suite/runs/synthetic-b
	@echo "The outputs are synthetic, and their failures are planted."

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -m "$(TESTS)" $(PYTEST_ARGS)

test-packaging: $(VENV)/.has-test
	$(BIN)/python -m pytest -m packaging $(PYTEST_ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .typecheck && ln -sfn .. .typecheck/scenecheck
	$(BIN)/mypy
	PYTHONPATH=.typecheck $(BIN)/lint-imports --no-cache

zip: $(VENV)/.has-zip
	$(BIN)/python tools/build_zip.py dist

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/run.py $(BENCH_ARGS)

docs: $(VENV)/.has-core
	$(BIN)/python tools/generate_docs.py

$(VENV)/.has-%: pyproject.toml tools/make_environment.py
	@$(PYTHON) tools/make_environment.py $(VENV) $(BPY) $(filter-out core,$*)
	@$(BIN)/python tools/try_blender.py
	@touch $@
