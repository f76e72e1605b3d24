PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PYTEST := $(BIN)/pytest --quiet --numprocesses=2 --dist=worksteal
# Checks import the settings, and must not touch the user's own data.
APART := env -u DATABASE_URL -u REDIS_URL -u PHOTODESK_S3_BUCKET -u PHOTODESK_URL PHOTODESK_HOME=.venv/scratch-home
export PHOTOS

.PHONY: run setup develop lint test test-sqlite test-servers soak bench

run: setup
	@if [ -n "$$PHOTOS" ]; then $(BIN)/photodesk rank --quick -- "$$PHOTOS" >/dev/null; fi
	@exec $(BIN)/photodesk start --port $(PORT)

setup: .venv/installed
	@scripts/install-programs tesseract || echo "Photodesk runs without Tesseract, but reads no caption's text."
	@$(APART) $(BIN)/photodesk weights --quick

develop: .venv/installed-dev setup
	@scripts/install-programs chromium exiftool redis-server postgres
	@$(APART) $(BIN)/photodesk weights

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(APART) $(BIN)/mypy
	$(BIN)/lint-imports

# Both set-ups at once, since each spends much of its time waiting for processes.
test: develop lint
	@$(MAKE) --jobs=2 --keep-going $(if $(filter output-sync,$(.FEATURES)),--output-sync) test-sqlite test-servers

test-sqlite:
	$(APART) $(PYTEST) --numprocesses=3 -m "not servers_only"

test-servers:
	$(APART) $(BIN)/python -m tests.support.servers $(PYTEST) --only-stored

soak: develop
	$(APART) $(PYTEST) --soak
	$(APART) $(BIN)/python -m tests.support.servers $(PYTEST) --soak

bench: develop
	$(APART) $(BIN)/python -m benchmarks $(ONLY)

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Photodesk needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q annotation newsroom ranking
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
