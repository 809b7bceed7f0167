GO ?= go
GOFLAGS ?= -trimpath
# One setting for every target, so that each reuses what the others compiled.
CGO_ENABLED = 0
export GOFLAGS CGO_ENABLED

.PHONY: build test test-docs fixtures demo bench lint clean

build:
	$(GO) build -o bin/ ./cmd/edgerule
	$(GO) build -ldflags='-s -w' -o bin/ ./cmd/edgeruled

# `make lint` runs vet.
test:
	$(GO) test -vet=off ./...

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
lint:
	$(GO) vet ./internal/rule/kernel
	golangci-lint run --allow-serial-runners --build-tags bench,soak ./...

clean:
	rm -rf bin dist

include $(wildcard *.mk)
