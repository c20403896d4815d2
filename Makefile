# The first Python that the lab supports, else whichever there is, which then says what it lacks.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null \
	&& echo $$p && exit; done; echo python3)
BIN := .venv/bin
LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 \
	--no-header --no-annotate

.PHONY: help lab doctor down install dev lint notebooks bench lock
.PHONY: test test-compose test-compose-lessons test-faults test-hub test-macos-paths test-wheel

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-17s %s\n", $$1, $$2}' Makefile

lab: install ## Start Airflow and open the course; RUNTIME=compose for Docker
	@exec $(BIN)/lab notebook $(if $(RUNTIME),--runtime $(RUNTIME)) $(if $(WORKERS),--workers $(WORKERS))

doctor: install ## Check that this machine can run the course
	@$(BIN)/lab doctor $(if $(RUNTIME),--runtime $(RUNTIME))

down: install ## Stop Airflow and keep its history
	@$(BIN)/lab down

install: ## Install the lab into .venv
	@$(PYTHON) tools/install.py lab

dev:
	@$(PYTHON) tools/install.py lab dev

test: dev ## Run the lessons and every test that needs no Docker, except the slow faults
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder -m "not compose and not faults and not wheel and not hub and not macos_paths"

test-faults: dev ## Kill and overload real processes
	$(BIN)/pytest -m faults

test-macos-paths: dev ## Run lessons on a simulation of the code paths that Airflow takes on macOS
	$(BIN)/pytest --macos-paths -m macos_paths

test-wheel: dev ## Install a wheel afresh and use it, and check the locks for every platform
	$(BIN)/pytest -m wheel

test-compose: test-compose-lessons ## Run the lessons and the runtime's tests on Docker Compose
	$(BIN)/pytest -m compose

test-compose-lessons: dev
	$(BIN)/pytest --runtime compose -m "both_runtimes and not compose"

test-hub: dev ## Run a class of three on JupyterHub, in Docker and Chromium
	$(BIN)/pytest -m hub

lint: dev ## Check style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: install ## Run the lessons and save their outputs
	$(BIN)/lab refresh

bench: dev ## Measure the lab against stock Airflow
	$(BIN)/python -m benchmarks.against_stock

lock: install ## Update requirements/ after a change to the groups in pyproject.toml
	$(LOCK) --group lab -o requirements/lab.txt
	for group in installer dev image learner; do \
		$(LOCK) --group $$group -c requirements/lab.txt -o requirements/$$group.txt || exit; done
	$(LOCK) --group hub -c requirements/learner.txt -o requirements/hub.txt
