PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
READY := .venv/.ready
GET_UV := install -q --disable-pip-version-check -c requirements.txt uv
PYTEST := $(BIN)/pytest -n 3 --dist loadfile

# Tests start thousands of Python processes, and each would compile everything again.
unexport PYTHONDONTWRITEBYTECODE

RENEW := $(BIN)/python tests/renew.py
# An earlier release of each, whose sessions the pinned one must resume.
EARLIER := claude-code@0.91.0 codex@2.2.2 opencode@1.18.33 pi@0.0.24 gemini-cli@0.61.0 \
	fast-agent@0.10.47 goose@1.50.0 openhands@1.13.1 vibe@2.26.1 grok@1.0.5
# The last is on no registry, so LLM_CLI_GATEWAY must name a build of it.
GATEWAYS := acpx sandbox-agent sandbox-agent-sdk openhands-server llm-cli-gateway

.PHONY: run unit test test-wide lint gate matrix through not-root history upgrades docs benchmark lock

run: $(RUNNABLE)  ## Drill claude-code and codex; ARGS="..." passes anything else
	$(BIN)/capdrill run $(ARGS)

unit: $(READY)  ## The tests that need no network, no sandbox and no agent
	$(BIN)/pytest -n 2 --dist loadfile -m "not sandbox and not real and not wide"

test: lint  ## The harness's own tests, the fakes, and claude-code and codex
	$(PYTEST) -m "not wide"

test-wide: $(READY)  ## The other agents, a browser, containers, ssh, PostgreSQL; BRIEF=1 for less
	PATH="$$($(BIN)/python tests/wide_tools.py):$$PATH" $(PYTEST) -m "wide$(if $(BRIEF), and not thorough)"

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

gate: $(READY)  ## What the two test targets observed, against the committed matrix
	rm -rf build/today
	$(BIN)/capdrill merge build/main build/wide --out build/today
	$(BIN)/capdrill gate build/today --baseline reports --policy reports/policy.yaml

matrix: $(READY)  ## Renew what has changed in reports/; ARGS="..." names targets or rows
	$(RENEW) reports $(ARGS)
	$(BIN)/capdrill report reports --format markdown --out reports/matrix.md

through: $(READY)  ## The same for claude-code and codex through each gateway
	$(RENEW) reports/through claude-code codex $(GATEWAYS:%=--through %) $(ARGS)
	$(BIN)/capdrill report reports/through --format markdown --out reports/through/matrix.md

not-root: $(READY)  ## The same for claude-code, as a plain user
	test "$$(id -u)" != 0
	$(RENEW) reports/not-root claude-code

history: $(READY)  ## Bring reports/history up to date
	$(BIN)/capdrill track claude-code codex --store reports/history || test $$? = 3

upgrades: $(READY)  ## Renew restore.upgrade in reports/upgrade/
	for old in $(EARLIER); do $(RENEW) reports/upgrade $${old%@*} --upgrade-from $${old#*@} \
		--row restore.upgrade || exit; done

docs: $(READY)  ## Write the reference of rows again
	$(BIN)/python tests/docs/reference.py

benchmark: $(READY)
	$(BIN)/python tests/benchmark.py

lock: $(READY)  ## Pin the dependencies again
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.txt

# Only what capdrill itself needs. Giving the environment a pip takes seconds, so the machine's own
# is tried first. What runs in a sandbox cannot keep its bytecode, so that is compiled here.
$(RUNNABLE): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv --without-pip .venv
	test -x $(BIN)/uv || $(PYTHON) -m pip --python $(BIN)/python $(GET_UV) 2>/dev/null \
		|| { $(BIN)/python -m ensurepip >/dev/null && $(BIN)/python -m pip $(GET_UV); }
	$(BIN)/uv pip install -q --python $(BIN)/python -c requirements.txt -e .
	$(BIN)/python -m compileall -q src/capdrill/__init__.py src/capdrill/fakes src/capdrill/sandbox
	touch $@

$(READY): $(RUNNABLE)
	$(BIN)/uv pip install -q --python $(BIN)/python -r requirements.txt
	$(BIN)/python -m compileall -q src
	touch $@
