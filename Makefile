PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: demo test test-lowest test-cluster lint benchmark

demo: .venv/.demo
	@echo "Six model-written sample articles:"
	@$(BIN)/longdoc-sentiment predict examples/articles --format table

test: .venv/.dev .venv/.transformers-4
	$(BIN)/pytest -q -n 2

# The same tests on the lowest version of each dependency that pyproject.toml allows.
test-lowest: .venv/.dev
	$(PYTHON) -m venv .venv/lowest
	$(BIN)/python tools/lowest_versions.py > .venv/lowest/constraints.txt
	.venv/lowest/bin/pip install --quiet --disable-pip-version-check -c .venv/lowest/constraints.txt -e ".[all,test]"
	.venv/lowest/bin/pytest -q -n 2

# Ray and Spark, on this machine alone. Spark needs Java 17 or later.
test-cluster: .venv/.dev
	$(PIP) -c constraints.txt "ray[data]" pyspark
	$(BIN)/pytest -q -m cluster

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# make benchmark ARTICLES=labelled-articles.tsv HEADLINES=labelled-sentences.jsonl
benchmark: .venv/.dev
	$(BIN)/python benchmarks/speed.py $(ARTICLES) $(HEADLINES)

.venv/.demo: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) -c constraints.txt torch
	$(PIP) -c constraints.txt -e .
	@touch $@

.venv/.dev: .venv/.demo
	$(PIP) -c constraints.txt -e ".[all,dev]"
	@touch $@

# One test loads a checkpoint under the older transformers that many people still have.
.venv/.transformers-4: .venv/.demo
	$(PIP) --no-deps --upgrade --target .venv/transformers-4 transformers==4.57.6 huggingface-hub==0.36.2 tokenizers==0.22.2
	@touch $@
