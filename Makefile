PYTHON ?= python$(shell cat .python-version)
TESTS ?= not slow
BIN := .venv/bin
INSTALLED := .venv/.installed
GENSIM := .venv/.gensim
# Packages are compiled as they are first imported, and each later process needs that cache.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint

install: $(GENSIM)

$(INSTALLED): setup.cfg constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[all,dev]'
	touch $@

$(GENSIM): $(INSTALLED)
	PIP_CONSTRAINT=constraints.txt $(BIN)/python -m mtl_subphrase.build_gensim
	touch $@

demo: $(INSTALLED)
	$(BIN)/accelerate launch --num_processes 1 --num_machines 1 --mixed_precision no --dynamo_backend no \
		recipes/train_mtl.py --dataset tickets --n 100 \
		--model_name_or_path sentence-transformers/all-MiniLM-L6-v2 \
		--output_dir runs/demo --overwrite_output_dir $(DEMO_FLAGS)

test: $(GENSIM)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m "$(TESTS)"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
