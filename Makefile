# build, demo, install, test and soak need only Go. The other targets install
# their programs from conda-forge into TOOLS, with micromamba.
TOOLS ?= $(CURDIR)/.tools
# The build and the checks compile alike, so each reuses the others' work. The
# debugger's tables are left out because they are slow to make; stack traces keep their lines.
ALIKE = CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -gcflags=all=-dwarf=false"
GO = $(ALIKE) go
# -race also checks unsafe pointers, which is slow, and which only libraries have on Unix.
# Go 1.26's detector crashes if two threads fire timers of one synctest bubble at once, so a
# package gets one thread. It finds races by what orders accesses, so they need not overlap.
RACE_TEST = $(ALIKE) CGO_ENABLED=1 go test -race -cpu 1 -gcflags='all=-dwarf=false -d=checkptr=0'
STAMP = -ldflags "-w -X pooldeck/internal/cli.release=$(shell git describe --tags --always --dirty 2>/dev/null)"
GORELEASER = github.com/goreleaser/goreleaser/v2@v2.17.0
KARPENTER = v1.14.1
CONDA = micromamba create --yes --quiet --override-channels --channel conda-forge --prefix

.PHONY: build demo install test race integration karpenter vet lint soak fuzz bench docs picture dist clean

build:
	$(GO) build $(STAMP) -o bin/pooldeck .

demo: build
	bin/pooldeck --demo

install:
	$(GO) install $(STAMP) .

# The vet target makes the checks that go test would repeat.
test:
	$(if $(RACE),$(RACE_TEST),$(GO) test) -vet=off -timeout 30m ./...

race:
	$(MAKE) test RACE=-race

integration: $(TOOLS)/servers/bin
	PATH="$(TOOLS)/servers/bin:$$PATH" $(GO) test -tags integration -vet=off -count 1 -p 1 -timeout 30m \
		$$(git grep -l '^//go:build integration' -- '*_test.go' | sed 's|/[^/]*$$||; s|^|./|' | sort -u)

# The controller's ports bind every interface, so it runs where there is only loopback. Nothing can be fetched there.
karpenter: $(TOOLS)/servers/bin $(TOOLS)/karpenter/$(KARPENTER)/kwok
	go mod download
	go -C $(TOOLS)/karpenter mod download sigs.k8s.io/karpenter@$(KARPENTER)
	PATH="$(TOOLS)/servers/bin:$(TOOLS)/karpenter/$(KARPENTER):$$PATH" \
		$(GO) test -tags integration,karpenter -vet=off -count 1 -parallel 8 -timeout 30m -v -run '$(or $(RUN),RealKarpenter)' \
		-exec "unshare --map-root-user --net sh -c 'ip link set lo up && exec \"\$$@\"' sh" ./internal/e2e

vet:
	$(GO) build ./...
	$(GO) vet -tags integration,karpenter ./...

lint: $(TOOLS)/lint/bin
	$(ALIKE) $(TOOLS)/lint/bin/golangci-lint run ./...

soak:
	cd internal/modeltest && GOGC=400 go test -timeout 0 -sequences 10000

fuzz:
	go test ./backend/fleet -run '^$$' -fuzz FuzzAddress -fuzztime 30s
	go test ./backend/filter -run '^$$' -fuzz FuzzFilter -fuzztime 30s
	go test ./backend/ops -run '^$$' -fuzz FuzzTaint -fuzztime 30s
	go test ./backend/record -run '^$$' -fuzz FuzzRecord -fuzztime 30s

bench: $(TOOLS)/servers/bin $(TOOLS)/peers/bin $(TOOLS)/kubectl/bin
	PATH="$(TOOLS)/servers/bin:$(TOOLS)/peers/bin:$(TOOLS)/kubectl/bin:$$PATH" \
		CGO_ENABLED=0 go test -tags integration -p 1 -timeout 60m -run '^$$' -bench '$(or $(RUN),.)' ./...

docs:
	UPDATE_DOCS=1 go test -count 1 -run Docs ./internal/cli ./internal/config ./keymap

picture:
	UPDATE_DOCS=1 go test -count 1 -run Picture ./internal/e2e

# A commit without a tag gets a snapshot version.
dist:
	go run $(GORELEASER) release --clean --skip=publish $(if $(shell git tag --points-at HEAD),,--snapshot)

clean:
	rm -rf bin dist

$(TOOLS)/servers/bin:
	$(CONDA) $(@D) 'moto=5.1' flask flask-cors kubernetes-server etcd

$(TOOLS)/lint/bin:
	$(CONDA) $(@D) golangci-lint=2.12.2

$(TOOLS)/peers/bin:
	$(CONDA) $(@D) k9s=0.50.18 awscli

$(TOOLS)/kubectl/bin:
	$(CONDA) $(@D) kubernetes-client=1.34

# Karpenter's own controllers, with a provider that makes Node objects in place of machines.
$(TOOLS)/karpenter/$(KARPENTER)/kwok:
	CGO_ENABLED=0 GOBIN=$(@D) go install sigs.k8s.io/karpenter/kwok@$(KARPENTER)
