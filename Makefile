# Each target sets up what it needs in .venv. Choose the Python with `make run PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-quick test-full test-demos test-bounds test-docs test-install docs lint bench gallery

run: .venv/.installed
	$(BIN)/tisim run $(ARGS)

test: .venv/.installed-test
	$(BIN)/python tests/run.py $(ARGS)

test-quick: .venv/.installed-test
	$(BIN)/python tests/run.py --size=quick $(ARGS)

test-full: .venv/.installed-test
	$(BIN)/python tests/run.py --size=full $(ARGS)
	$(BIN)/python -m validation.spilady
	$(BIN)/python -m validation.ensembles
	$(BIN)/python -m validation.metals
	for check in curie heisenberg magnons laser frenkel_pairs cascade; do \
		$(BIN)/python -m validation.magnetism.$$check || exit; done
	$(BIN)/python -m validation.statics
	$(BIN)/python -m validation.barriers

test-demos: .venv/.installed-test
	$(BIN)/python -m pytest -q --precision=mixed --size=full tests/test_demos.py $(ARGS)

test-bounds: .venv/.installed-test
	$(BIN)/python -m pytest -q --check-bounds --threads=1 --size=full tests/scenarios $(ARGS)

test-docs: .venv/.installed-test
	$(BIN)/python -m pytest -q --precision=mixed --threads=1 --size=full tests/test_manual.py $(ARGS)

test-install:
	tools/check_install.sh $(PYTHON)

docs: .venv/.installed-docs
	$(BIN)/mkdocs build

gallery: .venv/.installed
	$(BIN)/python tools/make_gallery.py

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-lammps
	$(BIN)/tisim bench $(ARGS)

$(BIN)/pip:
	@$(PYTHON) tools/check_python.py
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile -e .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile -e ".[$*]"
	@touch $@ .venv/.installed
