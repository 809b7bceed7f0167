# The GPU trainer: see docs/gpu.md.

# A CUDA 12 toolkit: NVIDIA's own, or the pieces that `make gpu-toolkit` installs.
CUDA_PREFIX ?= $(CURDIR)/.tools/cuda
CUDA_TARGET = $(CUDA_PREFIX)/targets/x86_64-linux
CUDA_PACKAGES = cuda-version=12.9 cuda-cudart-dev cuda-driver-dev cuda-nvcc-tools cuda-nvcc-dev_linux-64
CUDA_INSTALLER ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
# Lazy binding lets a driver, or the stand-in, lack the functions that are never called.
CUDA_ENV = CGO_ENABLED=1 CGO_CFLAGS="-O2 -Wno-deprecated-declarations -I$(CUDA_TARGET)/include" \
	CGO_LDFLAGS="-L$(CUDA_TARGET)/lib/stubs -Wl,-z,lazy"

KERNELS = internal/train/backend/cuda/kernels
STANDIN = internal/train/backend/cuda/testdata/standin
GPU_BUILD = $(CURDIR)/.tools/gpu
GPU_PACKAGES = ./internal/train/backend/cuda/... ./internal/train/backend/open ./cmd/edgerule

.PHONY: build-gpu gpu-toolkit gpu-ptx gpu-kernels gpu-check-kernels gpu-standin gpu-lint gpu-test

build-gpu: gpu-toolkit
	$(CUDA_ENV) $(GO) build -tags gpu -o bin/edgerule-gpu ./cmd/edgerule

gpu-toolkit: $(CUDA_TARGET)/include/cuda.h

$(CUDA_TARGET)/include/cuda.h:
	@test -n "$(CUDA_INSTALLER)" || { echo "There is no CUDA toolkit in $(CUDA_PREFIX)." \
		"Install micromamba, mamba or conda to have it fetched, or set CUDA_PREFIX to a CUDA 12 toolkit." >&2; exit 1; }
	$(CUDA_INSTALLER) create --quiet --yes --prefix $(CUDA_PREFIX) --override-channels --channel conda-forge $(CUDA_PACKAGES)

# nvcc stamps its own PTX version, which only drivers as new as itself accept.
# The kernels use nothing newer than 8.0, CUDA 12.0's, and ptxas holds them to that.
gpu-ptx: gpu-toolkit
	mkdir -p $(GPU_BUILD)
	cd $(KERNELS) && $(CUDA_PREFIX)/bin/nvcc -ptx -std=c++17 -arch=compute_75 --ftz=true --prec-sqrt=false \
		-Werror all-warnings -I$(CUDA_TARGET)/include -o $(GPU_BUILD)/stamped.ptx kernels.cu
	sed 's/^\.version .*/.version 8.0/' $(GPU_BUILD)/stamped.ptx > $(GPU_BUILD)/kernels.ptx

gpu-kernels: gpu-ptx
	cp $(GPU_BUILD)/kernels.ptx $(KERNELS)/kernels.ptx

gpu-check-kernels: gpu-ptx
	@cmp $(GPU_BUILD)/kernels.ptx $(KERNELS)/kernels.ptx || { echo "The PTX is stale: run make gpu-kernels." >&2; exit 1; }
	$(CUDA_PREFIX)/bin/ptxas -arch=sm_90 --warn-on-spills --warn-on-local-memory-usage --warning-as-error -o $(GPU_BUILD)/kernels.cubin $(KERNELS)/kernels.ptx

gpu-standin: $(GPU_BUILD)/libcuda.so.1

# A GPU faults on a misaligned quad. The sanitizer makes the stand-in do the same.
$(GPU_BUILD)/libcuda.so.1: $(wildcard $(STANDIN)/* $(KERNELS)/*.cu $(KERNELS)/*.cuh) | gpu-toolkit
	mkdir -p $(GPU_BUILD)
	$(CXX) -std=c++20 -O2 -g -shared -fPIC -fno-strict-aliasing -Wall -Wextra -Werror -Wno-unknown-pragmas \
		-fsanitize=alignment,bounds,signed-integer-overflow,integer-divide-by-zero -fsanitize-undefined-trap-on-error \
		-isystem $(CUDA_TARGET)/include -Wl,-soname,libcuda.so.1 -o $@ $(STANDIN)/*.cpp

gpu-lint: gpu-toolkit $(LINTER)
	$(CUDA_ENV) $(GO) vet -tags gpu $(GPU_PACKAGES)
	$(CUDA_ENV) $(LINTER) run --allow-serial-runners --build-tags gpu $(GPU_PACKAGES)

gpu-test: gpu-standin
	$(CUDA_ENV) LD_LIBRARY_PATH=$(GPU_BUILD) $(GO) test -tags gpu -count=1 ./internal/train/backend/cuda/...
