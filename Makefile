.DEFAULT_GOAL := help
SHELL := /bin/sh

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= templet:dev
KIND_CLUSTER ?= templet-e2e
PLATFORMS ?= linux/amd64 linux/arm64
IMAGE_ARCH ?= $(shell go env GOARCH)
LDFLAGS = -s -w -X github.com/templet-io/templet/cli.version=$(VERSION)

# The race detector needs a C compiler on Linux.
RACE ?= $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)
# These long tables share nothing between goroutines, and would take six times as long under it.
SEQUENTIAL = /(apply/passtest|apply/ignore|cli|render|render/random)$$
# By default it makes each process sleep for a second at its exit, and the tests start many.
export GORACE ?= atexit_sleep_ms=0

# A docker client may be installed without an engine, so each tool is asked whether it works.
CONTAINER_TOOL ?= $(shell for tool in docker podman; do $$tool info >/dev/null 2>&1 && echo $$tool && break; done)
ENGINE = $(or $(CONTAINER_TOOL),$(error Neither `docker info` nor `podman info` succeeds. Start Docker, install podman or set CONTAINER_TOOL))

# Each tool is fetched or built once, into ~/.cache/templet.
INSTALL = tools/install.sh
CLUSTER = KUBEBUILDER_ASSETS=$$($(INSTALL) control-plane) && export KUBEBUILDER_ASSETS
KWOK = TEMPLET_KWOK=$$($(INSTALL) kwok) && export TEMPLET_KWOK
ETCDUTL = TEMPLET_ETCDUTL=$$($(INSTALL) etcdutl) && export TEMPLET_ETCDUTL
ORACLES = HELM3=$$($(INSTALL) helm3) && HELM4=$$($(INSTALL) helm4) && export HELM3 HELM4
PLAIN = TEMPLET_BINARY=$(CURDIR)/bin/templet
TESTED = TEMPLET_BINARY=$(CURDIR)/bin/templet-test TEMPLET_PLAIN_BINARY=$(CURDIR)/bin/templet
FAULTS = $(PLAIN) GOGC=400 CGO_ENABLED=0 go test -count=1 -timeout 3h -v ./e2e/faults
SUITE = go test -count=1 -parallel 8 -timeout 50m ./e2e $(ARGS)

.PHONY: help build demo dev test test-unit test-examples test-e2e test-binaries compat e2e-existing e2e-image e2e-kind
.PHONY: soak mutants fuzz bench bench-large lint generate verify image image-binaries dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/templet, and its link bin/kubectl-templet
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/templet .
	ln -sf templet bin/kubectl-templet

demo: build ## Show templet at work on a local control plane, then clean up
	@$(CLUSTER) && $(KWOK) && CGO_ENABLED=0 go build -o bin/dev ./e2e/cmd/dev && $(PLAIN) bin/dev -demo

dev: build ## Run a local control plane and the controller until Ctrl-C
	@$(CLUSTER) && $(KWOK) && CGO_ENABLED=0 go build -o bin/dev ./e2e/cmd/dev && $(PLAIN) exec bin/dev -dir $(CURDIR)/.dev

test: test-unit test-examples test-e2e ## Run the unit tests, the examples' test cases and the e2e suite, with the race detector

test-examples: build ## Compare the example catalogue with its golden files; ARGS=--update writes them
	bin/templet test -f examples/catalogue examples/catalogue/tests $(filter --update,$(ARGS))

test-unit: ## Run the tests that need no cluster
	@[ -n "$(RACE)" ] || echo "No C compiler: running without the race detector"
	$(ORACLES) && go test $(RACE) $$(go list ./... | grep -v /e2e | grep -vE '$(SEQUENTIAL)')
	$(ORACLES) && CGO_ENABLED=0 go test $$(go list ./... | grep -E '$(SEQUENTIAL)')
	@# The kernel's memory limit does not apply under the race detector.
	CGO_ENABLED=0 go test ./render/pool -run 'Limits|HugeAllocation'

test-e2e: test-binaries ## Run the e2e suite; ARGS='-run Name -v' picks tests
	@command -v prometheus >/dev/null && command -v promtool >/dev/null || \
		echo "Skipping the Prometheus tests: they need prometheus and promtool on PATH"
	@# The race detector is in the controller, bin/templet-test. The tests only drive it.
	@# The suite is bound by the processor, so the control planes trade memory for fewer collections.
	@# With -p 2 the other packages run in turn beside the main one, whose first half mostly waits.
	$(CLUSTER) && $(KWOK) && $(ETCDUTL) && $(ORACLES) && $(TESTED) GOGC=400 CGO_ENABLED=0 go test -count=1 -p 2 -parallel 8 -timeout 45m ./e2e/... $(ARGS)

test-binaries: build
	go build $(RACE) -o bin/templet-test .

compat: build ## Upgrade a cluster from each release, and check that the names in its manual remain
	$(CLUSTER) && TEMPLET_RELEASES=$$(tools/compat.sh releases) && export TEMPLET_RELEASES && $(PLAIN) CGO_ENABLED=0 go test -count=1 ./e2e/compat $(ARGS)

e2e-existing: build ## Run the e2e suite on the cluster in E2E_KUBECONFIG, where templet already runs
	@[ -n "$(E2E_KUBECONFIG)" ] || { echo "Set E2E_KUBECONFIG to the kubeconfig of a disposable cluster"; exit 2; }
	$(CLUSTER) && $(PLAIN) TEMPLET_E2E_KUBECONFIG=$(abspath $(E2E_KUBECONFIG)) $(SUITE)

# Podman puts localhost/ before a short name and Docker does not, so the tests use a name that both keep.
e2e-image e2e-kind: IMAGE = localhost/templet:e2e

e2e-image: build image ## Run the e2e suite against the controller in its container, on a local control plane
	CGO_ENABLED=0 go build -o bin/e2e-image ./e2e/cmd/image
	$(CLUSTER) && $(ORACLES) && $(PLAIN) exec bin/e2e-image -tool '$(ENGINE)' -image $(IMAGE) $(SUITE)

e2e-kind: image ## Run the e2e suite against the controller in a new kind cluster; KIND_IMAGE names its node's image
	$(CLUSTER) && $(ORACLES) && CONTAINER_TOOL='$(ENGINE)' IMAGE=$(IMAGE) IMAGE_ARCH=$(IMAGE_ARCH) \
		KIND_CLUSTER=$(KIND_CLUSTER) KIND_IMAGE='$(KIND_IMAGE)' e2e/kind/run.sh $(SUITE)

soak: build ## Inject over 2,000 faults with 20 seeds, JOBS (7) at a time; SEEDS=1,2,3 picks them
	$(CLUSTER) && $(ETCDUTL) && $(FAULTS) -parallel $(or $(JOBS),7) -run TestFaults -soak $(if $(SEEDS),-seeds $(SEEDS)) $(ARGS)

mutants: ## Take one rule after another out of the controller, and show that the soak then fails
	$(CLUSTER) && $(ETCDUTL) && $(FAULTS) -parallel $(or $(JOBS),4) -run TestEachInvariant -mutants $(ARGS)

fuzz: ## Fuzz each parser for FUZZTIME (30s)
	@grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(or $(FUZZTIME),30s) || exit 1; done

bench: build ## Measure output latency against the floor; see docs/performance.md
	$(CLUSTER) && CGO_ENABLED=0 go build -o bin/bench ./e2e/cmd/bench && $(PLAIN) bin/bench $(ARGS)

bench-large: ## Measure 10,000 instances and a parent of 4,000 children
	$(MAKE) bench ARGS='-large $(ARGS)'

lint: ## Run go vet, golangci-lint and actionlint
	go vet ./...
	@# A cache that checkouts share gives back findings under another checkout's paths, where no exclusion applies.
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache "$$($(INSTALL) golangci-lint)" run
	"$$($(INSTALL) actionlint)" .github/workflows/*.yaml

generate: ## Write the CRDs and docs/api.md
	"$$($(INSTALL) controller-gen)" crd:allowDangerousTypes=true paths=./api output:crd:dir=manifests/crds
	CGO_ENABLED=0 go run ./tools/apidocs manifests/crds > docs/api.md

verify: generate ## Fail if generated files or go.mod are out of date
	git diff --exit-code -- manifests/crds docs/api.md
	go mod tidy -diff

image: ## Build the container image IMAGE (templet:dev) with Docker or podman
	$(MAKE) image-binaries PLATFORMS=linux/$(IMAGE_ARCH)
	$(ENGINE) build --platform linux/$(IMAGE_ARCH) --build-arg TARGETARCH=$(IMAGE_ARCH) -t $(IMAGE) .

image-binaries: ## Build the image's binary for each Linux entry of PLATFORMS, for docker buildx
	@# The image's user does not own the file, so its mode must not depend on the umask.
	for arch in $(patsubst linux/%,%,$(filter linux/%,$(PLATFORMS))); do binary=bin/image/templet-linux-$$arch; \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -ldflags '$(LDFLAGS)' -o $$binary . && chmod 755 $$binary || exit 1; done

dist: ## Write binaries, schemas, checksums, install.yaml (for IMAGE) and kinds.yaml to dist/
	$(CLUSTER) && PLATFORMS='$(PLATFORMS)' LDFLAGS='$(LDFLAGS)' IMAGE=$(IMAGE) tools/dist.sh

clean: ## Remove what the build wrote
	rm -rf bin dist templet
