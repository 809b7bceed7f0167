# The model loader's fuzzing: see docs/model-file.md.

FUZZ_SEEDS = $(CURDIR)/.tools/fuzz
FUZZ_TIME ?= 5m

.PHONY: fuzz-model

# Each seed is sample:example:method.
fuzz-model:
	mkdir -p $(FUZZ_SEEDS)
	$(GO) build -o $(FUZZ_SEEDS) ./cmd/edgerule
	set -e; for seed in market:market-battery:forecast market:market-battery:alm-sgda cournot:cournot:forecast \
		storage-operators:storage-operators:task portfolio:portfolio:auto restaurant:restaurant:auto; do \
		set -- $$(echo $$seed | tr : ' '); \
		$(FUZZ_SEEDS)/edgerule sample $$1 | $(FUZZ_SEEDS)/edgerule train examples/$$2.toml --data - --method $$3 \
			--set train.epochs=2 --set train.hidden=2 -o $(FUZZ_SEEDS)/$$2-$$3.edgerule; \
	done
	$(GO) test ./model -count=1 -run 'Seed|Extreme' -models '$(FUZZ_SEEDS)/*.edgerule'
	$(GO) test ./model -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZ_TIME) -fuzzminimizetime 5x -models '$(FUZZ_SEEDS)/*.edgerule'
