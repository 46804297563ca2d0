JEST := node --experimental-vm-modules --disable-warning=ExperimentalWarning node_modules/jest/bin/jest.js
PACKAGES := node_modules/.package-lock.json
AGENT_PACKAGES := .tools/agents/node_modules/.package-lock.json
REPOSITORY_TOOLS := .tools/repositories/node_modules/.package-lock.json

.PHONY: build redis demo test test-mcp test-scoped test-flows test-products test-fleet test-repositories test-agents test-install test-grpcurl test-compose-file test-compose chaos bench docs lint format

build: $(PACKAGES)
	@node scripts/build.mjs

demo: build redis
	@node scripts/demo.mjs "$(AGENT)"

# ARGS goes to Jest, as in: make test ARGS="-t landing"
test: build redis
	$(JEST) $(ARGS) --selectProjects unit contract e2e

# Project memory and connected clients, through the MCP SDK's client.
test-mcp: build redis
	$(JEST) $(ARGS) --selectProjects mcp

test-flows: build redis
	$(JEST) $(ARGS) --selectProjects flows

# Products, provider operations, and the interactive terminal in a pseudo-terminal.
test-products: build redis
	$(JEST) $(ARGS) --selectProjects products

# Scoped work, with screenshots from a real Chromium.
test-scoped: build redis
	@scripts/ensure-program.sh chromium
	$(JEST) $(ARGS) --selectProjects scoped

# Several workers, their faults, TLS and housekeeping.
test-fleet: build redis
	$(JEST) $(ARGS) --selectProjects fleet

# Repositories with submodules, LFS and hooks, through the real tools.
test-repositories: build redis $(REPOSITORY_TOOLS)
	@scripts/ensure-program.sh git-lfs
	$(JEST) $(ARGS) --selectProjects repositories

# The real agent CLIs, against a scripted model server on loopback.
test-agents: build redis $(AGENT_PACKAGES)
	FOUNDRY_TEST_REDIS= scripts/loopback-only.sh $(JEST) $(ARGS) --selectProjects agents

# Installs the package from a tarball and from the last commit, and lands a task with each.
test-install: build redis
	$(JEST) $(ARGS) --selectProjects install

test-grpcurl: build redis
	@scripts/ensure-program.sh grpcurl
	$(JEST) $(ARGS) --selectProjects grpcurl

# Checks docker-compose.yml, and lands a task through its commands as local processes. It needs no engine.
test-compose-file: build redis
	@scripts/ensure-program.sh docker-compose
	$(JEST) $(ARGS) --selectProjects compose-file

# The same task through real containers.
test-compose: build
	@docker info >/dev/null 2>&1 && docker compose version >/dev/null 2>&1 || \
		{ echo "no Docker engine with Compose answers; start one, or run make test-compose-file" >&2; exit 1; }
	$(JEST) $(ARGS) --selectProjects compose

# Too long for CI.
chaos: build redis
	$(JEST) $(ARGS) --runInBand --selectProjects chaos

bench: build redis
	$(JEST) $(ARGS) --runInBand --selectProjects bench

docs: build redis
	UPDATE_DOCS=1 $(JEST) test/e2e/docs.test.ts

lint: build
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc
	node_modules/.bin/depcruise cli services libs

format: $(PACKAGES)
	node_modules/.bin/biome check --write

redis:
	@scripts/ensure-program.sh redis

$(PACKAGES): package-lock.json
	npm ci --ignore-scripts --include=dev

$(AGENT_PACKAGES): test/agents/pinned/package.json
	mkdir -p .tools/agents
	cp $< .tools/agents/
	cd .tools/agents && npm install --no-package-lock --ignore-scripts=false
	touch $@

$(REPOSITORY_TOOLS): test/repositories/pinned/package.json
	mkdir -p .tools/repositories
	cp $< .tools/repositories/
	cd .tools/repositories && npm install --no-package-lock --ignore-scripts
	touch $@
