# The release files: see docs/deployment.md. VERSION is the latest v* tag unless given.

TARGETS ?= linux/amd64 linux/arm64 linux/armv7 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: dist

dist:
	GO='$(GO)' firmware-config/dist.sh $(TARGETS)
