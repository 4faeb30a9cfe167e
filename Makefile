PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test quick lint docs bench corpus

demo: .venv/installed
	$(BIN)/tunepatch check -C fixtures || test $$? = 1
	$(BIN)/tunepatch diff fixtures/rocblas/Logic/asm_full/navi21 fixtures/debian/tunepatch/tuning || test $$? = 1
	$(BIN)/tunepatch tensile merge fixtures/debian/tunepatch/tuning -C fixtures
	$(BIN)/tunepatch clblast widen 18 -C fixtures | $(BIN)/tunepatch review - -C fixtures
	tree=$$(mktemp -d) && cp -r fixtures/. $$tree && \
		$(BIN)/tunepatch run $$tree/debian/tunepatch/dfsg.yaml -C $$tree --quilt dfsg.patch && \
		sed '/^---$$/q' $$tree/debian/patches/dfsg.patch && rm -r $$tree

test: .venv/installed-test
	$(BIN)/pytest -q -n auto

quick: .venv/installed-test
	$(BIN)/pytest -q -n auto -m "not slow" -o tmp_path_retention_policy=failed

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed
	$(BIN)/python docs/generate.py pages

bench: .venv/installed-test .venv/installed-bench
	PYTHONPATH=tests $(BIN)/python -m bench $(JOBS)

# Compares the fast parser with PyYAML on every corpus file instead of a sample.
corpus: .venv/installed-test
	TUNEPATCH_WHOLE_CORPUS=1 TUNEPATCH_TEST_ALL=1 $(BIN)/pytest -q -n 2 --dist worksteal -k test_real_files

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -e .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install -q --disable-pip-version-check -e '.[$*]'
	touch $@
