# Fuzzing: see docs/controller.md.

FUZZ ?= Fuzz
FUZZ_TIME ?= 5m
FUZZ_FLAGS ?=
FUZZ_SEEDS = $(CURDIR)/.tools/fuzz

.PHONY: fuzz fuzz-seeds

# Runs each target whose name starts with FUZZ, one after the other.
fuzz: fuzz-seeds
	@set -e; grep -rEo --include='*_test.go' '^func $(FUZZ)\w*' * | while IFS=': ' read -r file _ target; do \
		package=./$$(dirname $$file); \
		echo "$$target in $$package"; \
		$(GO) test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 5x $(FUZZ_FLAGS) \
			$$(test $$package != ./internal/rule/model || echo "-models=$(FUZZ_SEEDS)/*.edgerule"); \
	done

# A small trained model of each kind for the loader to start from. Each seed is sample:example:method.
fuzz-seeds: build
	mkdir -p $(FUZZ_SEEDS)
	set -e; for seed in market:market-battery:forecast market:market-battery:alm-sgda cournot:cournot:forecast \
		storage-operators:storage-operators:task portfolio:portfolio:auto restaurant:restaurant:auto; do \
		set -- $$(echo $$seed | tr : ' '); \
		bin/edgerule sample $$1 | bin/edgerule train examples/$$2.toml --data - --method $$3 \
			--set train.epochs=2 --set train.hidden=2 -o $(FUZZ_SEEDS)/$$2-$$3.edgerule; \
	done
	$(GO) test ./internal/rule/model -count=1 -run 'Seed|Extreme' -models '$(FUZZ_SEEDS)/*.edgerule'
