PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PYTEST := $(BIN)/pytest --quiet --numprocesses=2 --dist=worksteal
# Checks import the settings, and must not touch the user's own data.
APART := env -u DATABASE_URL -u REDIS_URL -u PHOTODESK_S3_BUCKET -u PHOTODESK_URL PHOTODESK_HOME=.venv/scratch-home
# Where PostgreSQL, Redis and S3 differ most: locks, queries, migrations and files. `make soak` runs the rest on them too.
ON_SERVERS := tests/releases/test_releases.py tests/annotation/test_ballots.py \
	$(patsubst %,tests/ranking/test_%.py,bucket jobs lookups prepared stacking) $(addprefix tests/newsroom/, \
	accounts/test_once.py backup/test_backup.py core migrations storage gallery/test_query.py \
	intake/test_intake.py management/test_start.py operations/test_clock.py pipeline/test_entries.py)
export PHOTOS

.PHONY: run setup develop weights programs lint test test-sqlite test-servers soak bench pins

run: setup
	@if [ -n "$$PHOTOS" ]; then $(BIN)/photodesk rank --quick -- "$$PHOTOS" >/dev/null; fi
	@exec $(BIN)/photodesk start --port $(PORT)

setup: .venv/installed
	@scripts/install-programs tesseract || echo "Photodesk runs without Tesseract, but reads no caption's text."
	@scripts/install-programs libomp || echo "Photodesk ranks without libomp, but cannot retrain."
	@$(APART) $(BIN)/photodesk weights --quick

develop:
	@$(MAKE) --jobs=2 programs weights

weights: .venv/installed-dev
	@$(APART) $(BIN)/photodesk weights

programs:
	@scripts/install-programs tesseract libomp chromium exiftool redis-server postgres

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(APART) $(BIN)/mypy
	$(BIN)/lint-imports

# All at once, since each spends some of its time waiting.
test:
	@$(MAKE) --jobs=3 --keep-going $(if $(filter output-sync,$(.FEATURES)),--output-sync) test-sqlite test-servers lint

test-sqlite: programs weights
	$(APART) $(PYTEST) --numprocesses=3

test-servers: programs weights
	$(APART) $(BIN)/python -m tests.support.servers $(PYTEST) --numprocesses=0 --only-stored $(ON_SERVERS)

soak: develop
	$(APART) $(PYTEST) --soak
	$(APART) $(BIN)/python -m tests.support.servers $(PYTEST) --soak --only-stored

bench: develop
	$(APART) $(BIN)/python -m benchmarks $(ONLY)

# After a change to either requirements file. Pins that still fit stay, unless UPGRADE=1.
pins:
	$(BIN)/uv --quiet --system-certs pip compile requirements.txt requirements-dev.txt --output-file constraints.txt \
		--universal --python-version 3.11 --no-annotate --custom-compile-command "make pins" $(if $(UPGRADE),--upgrade)
	$(APART) $(BIN)/pytest --quiet --soak tests/test_installing.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Photodesk needs Python 3.11 to 3.14. Name one, as in: make run PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt constraints.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@$(BIN)/python -m compileall -q annotation newsroom ranking
	@touch $@

# uv takes a third of pip's time. Users get pip, which follows the mirror and proxy that their machine is set up with.
.venv/installed-dev: requirements.txt requirements-dev.txt constraints.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv --quiet --system-certs pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt \
		--editable . --requirement requirements-dev.txt
	@$(BIN)/python -m compileall -q annotation newsroom ranking
	@touch $@ .venv/installed
