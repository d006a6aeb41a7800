# Needs only Python 3.11 or later. Another Python: make test PYTHON=python3.13 VENV=.venv-3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test studies lint notebooks wheel benchmark
.PRECIOUS: $(VENV)/with-%

demo: $(VENV)/with-core
	@echo "Ranking a SIMULATED evaluation; no real model is in it."
	@mkdir -p demo
	$(BIN)/credrank rank docs/simulated-eval.csv --save demo/fit.nc --plot demo/forest.png
	$(BIN)/credrank report demo/fit.nc -o demo/report.html --title "A simulated evaluation"

# In the order of collection the slowest files start first, so neither worker ends alone.
test: $(VENV)/with-test
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

studies: $(VENV)/with-test
	$(BIN)/pytest -n 2 -m study

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs the notebooks and stores their outputs. The tests run them too, and store nothing.
notebooks: $(VENV)/with-test
	$(BIN)/python -m tests.notebook_runner

wheel: $(VENV)/with-core
	bash .ci/installed $(BIN)/python

benchmark: $(VENV)/with-peers .venv-arena/ready
	$(BIN)/python -m benchmarks.speed --arena-python .venv-arena/bin/python

# These peers pin versions that clash with PyMC's.
.venv-arena/ready:
	$(PYTHON) -m venv .venv-arena
	.venv-arena/bin/python -m pip install --quiet --compile arena-rank==0.1.1 arenakit==0.1.1
	@touch $@

# crowd-kit brings many large packages.
.venv-judges/ready:
	$(PYTHON) -m venv .venv-judges
	.venv-judges/bin/python -m pip install --quiet crowd-kit==1.4.2 ppi-python==0.2.3
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "credrank needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# Without bytecode, importing PyMC takes many seconds.
$(VENV)/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --compile --editable '.$(if $(filter core,$*),,[$*])'
	@touch $@
