GO ?= go
GOFLAGS ?= -trimpath
export GOFLAGS

.PHONY: build test demo bench lint clean

build:
	CGO_ENABLED=0 $(GO) build -o bin/ ./cmd/edgerule
	CGO_ENABLED=0 $(GO) build -ldflags='-s -w' -o bin/ ./cmd/edgeruled

test:
	$(GO) test ./...

demo: build
	$(GO) run ./internal/demo

# BENCH picks some of the long checks, such as BENCH=Battery.
bench: build
	$(GO) test -tags bench -count=1 -timeout=2h -v -run '$(BENCH)' ./bench

lint:
	$(GO) vet -tags bench,soak ./...
	golangci-lint run --build-tags bench,soak ./...

clean:
	rm -rf bin dist

include $(wildcard *.mk)
