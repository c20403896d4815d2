# The first Python that the lab supports, else whichever there is, which then says what it lacks.
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null \
	&& echo $$p && exit; done; echo python3)
BIN := .venv/bin
LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 \
	--no-header --no-annotate
# One worker for each core. Each has an Airflow, so their number is limited for memory's sake.
SIDE_BY_SIDE := $(BIN)/pytest -n logical --maxprocesses 4 --dist loadgroup --no-loadscope-reorder
marked = -m "($(1))$(if $(ONLY), and ($(ONLY)))"
# Root can read the environment that Airflow hides from its own user, which would mask lost workers.
DROP_POWERS := setpriv --bounding-set -sys_ptrace,-sys_admin,-perfmon --inh-caps -all
AS_A_USER = $(if $(filter 0,$(shell id -u)),$(DROP_POWERS))

.PHONY: help lab doctor down install dev lint notebooks pictures bench lock
.PHONY: test-unit test test-all test-slow test-full-disk test-macos-paths test-compose test-hub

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

test-unit: dev ## Run the tests that need no Airflow
	$(SIDE_BY_SIDE) -m unit

test: dev ## Run those, the lessons, the exercises' solutions and the helpers' tests
	$(SIDE_BY_SIDE) -m "unit or live"

test-all: ## Run every test, as before a release; needs Docker and Chromium
	$(MAKE) -j1 --keep-going test test-slow test-full-disk test-macos-paths test-compose test-hub

# The other parts of test-all. ONLY narrows one to some marks, as .ci/run does.
test-slow: dev
	$(AS_A_USER) $(SIDE_BY_SIDE) $(call marked,(ci or release) and not (root or compose or hub))

test-full-disk: dev
	$(BIN)/pytest $(call marked,root)

test-macos-paths: dev
	$(BIN)/pytest --macos-paths $(call marked,macos_paths)

test-compose: dev
	$(SIDE_BY_SIDE) --maxprocesses 2 --runtime compose $(call marked,compose or both_runtimes)

test-hub: dev
	$(BIN)/pytest $(call marked,hub)

lint: dev ## Check style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: install ## Run the lessons and save their outputs
	$(BIN)/lab refresh

pictures: dev ## Draw the lessons' diagrams, and take the screenshots of Airflow's UI
	$(BIN)/python -m tools.pictures
	$(BIN)/python -m tools.screenshots

bench: dev ## Measure the lab against stock Airflow
	$(BIN)/python -m benchmarks.against_stock

lock: install ## Update requirements/ after a change to the dependencies in pyproject.toml
	$(LOCK) pyproject.toml --group lab -o requirements/lab.txt
	for group in installer dev image learner; do \
		$(LOCK) --group $$group -c requirements/lab.txt -o requirements/$$group.txt || exit; done
	$(LOCK) --group hub -c requirements/learner.txt -o requirements/hub.txt
	$(BIN)/python tools/lock_releases.py
