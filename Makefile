GO ?= go
GOFLAGS ?= -trimpath
# One setting for every target, so that each reuses what the others compiled.
CGO_ENABLED = 0
export GOFLAGS CGO_ENABLED

LINTER_VERSION = v2.15.0
LINTER ?= $(CURDIR)/.tools/golangci-lint-$(LINTER_VERSION)/golangci-lint

# The packages that share memory between goroutines. RACE_SKIP lists tests among them that
# fill a large log from one goroutine, which is slow under the race detector and shows no race.
RACE_PACKAGES = ./internal/control $(addprefix ./internal/control/,daemon statedir update web) \
	./internal/link/mqtt ./internal/link/modbus ./internal/fleet/remote ./internal/train/backend/cpu ./runtime/controller
RACE_SKIP = AFlippedBit|AClockThatIsAhead|TheLogIsBoundedBySize

.PHONY: build check test test-race test-docs test-data fixtures demo bench lint clean

build:
	$(GO) build -o bin/ ./cmd/edgerule
	$(GO) build -ldflags='-s -w' -o bin/ ./cmd/edgeruled

# The checks to run before a change. They need Go and a C compiler, and no root.
check: build test test-docs demo lint test-race test-data

# `make lint` runs vet.
test:
	$(GO) test -vet=off ./...

# The race detector needs cgo.
test-race:
	CGO_ENABLED=1 $(GO) test -race -vet=off -short -skip '$(RACE_SKIP)' $(RACE_PACKAGES)

# Checks a market, a home and a shop on real data, if ../shared/data is there.
test-data: build
	.ci/data

# Runs the sh blocks of the README and docs/.
test-docs: build
	$(GO) test -vet=off -count=1 ./internal/testkit/manual -programs '$(CURDIR)/bin'

# Writes a new set of the files that later versions must open: see internal/testkit/compat. It needs mosquitto.
fixtures:
	$(GO) test -vet=off -count=1 -v -run Record ./internal/testkit/compat -record '$(or $(SET),$(error name the new set, as in SET=v2))'

demo: build
	$(GO) run ./internal/testkit/demo

# BENCH picks some of the long checks, such as BENCH=Battery.
bench: build
	$(GO) test -tags bench -count=1 -timeout=2h -v -run '$(BENCH)' ./bench

# golangci-lint runs vet too, but not on assembly.
lint: $(LINTER)
	$(GO) mod tidy -diff
	$(GO) vet ./internal/rule/kernel
	$(LINTER) run --allow-serial-runners --build-tags bench,soak ./...

$(LINTER):
	GOBIN='$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

clean:
	rm -rf bin dist

include $(wildcard *.mk)
