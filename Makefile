# `make serve` starts a lab, and `make test` runs the tests. Each installs what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE
# Most of the libraries' modules are never imported, so each is compiled on its first use.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt

.PHONY: serve test kernels lint docs

serve: .venv/lab-installed
	@exec $(BIN)/hebblab serve $(ARGS)

# Many tests wait, so three run at once.
test: kernels
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# Compiled once, and not in every test process.
kernels: .venv/test-installed
	$(BIN)/python -P -m hebblab.worker.warming

docs: .venv/lab-installed
	$(BIN)/python -P docs/rules/generate.py

lint: .venv/lint-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# import-linter cannot follow package-dir, so lay the folders out as they are installed.
	@rm -rf .venv/layout && mkdir .venv/layout && cp -R hebblab .venv/layout
	@cp -R migrations plugins service worker .venv/layout/hebblab
	cd .venv/layout && ../bin/lint-imports --no-cache ../../pyproject.toml

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' || \
		{ echo "hebblab needs Python 3.15 or later. Try: make $(MAKECMDGOALS) PYTHON=python3.15"; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/lab-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing hebblab in .venv. The first time takes about a minute."
	$(INSTALL) --editable .
	@touch $@

.venv/%-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	@touch $@ .venv/lab-installed
