# The controller's long runs: see docs/controller.md. SOAK picks some, such as SOAK=Year.

.PHONY: soak soak-short

soak:
	$(GO) test -vet=off -tags soak -count=1 -timeout=2h -v -run 'Soak.*$(SOAK)' ./internal/testkit/endtoend ./internal/fleet/remote
	$(GO) test -count=1 -run NoRunOfEvents ./internal/kind/energy/driver -seeds 100
	$(GO) test -count=1 -timeout=1h -v -run AYearOf ./internal/kind/energy/driver -days 365

soak-short:
	$(GO) test -vet=off -tags soak -count=1 -short -v -run Soak -skip ARM ./internal/testkit/endtoend
