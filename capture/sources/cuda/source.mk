# make test-gpu runs the tests that need an NVIDIA GPU and the CUDA toolkit. Elsewhere they are skipped, and
# the agent's declarations are checked against NVIDIA's headers.
CUDA_HOME ?= /usr/local/cuda
NVCC ?= $(CUDA_HOME)/bin/nvcc
CUPTI_FLAGS := -I$(CUDA_HOME)/extras/CUPTI/include -I$(CUDA_HOME)/include \
	$(foreach dir,$(CUDA_HOME)/extras/CUPTI/lib64 $(CUDA_HOME)/lib64,-L$(dir) -Xlinker -rpath=$(dir)) -lcupti

TEST_SETUP += build/cuda12 build/cuda13
BENCHES += bench-cuda

.PHONY: test-gpu gpu-programs bench-cuda

build/cuda12 build/cuda13: build/cuda%:
	@tools/setup/install-conda $@ cuda-version=$* cuda-cupti-dev cuda-nvtx-dev cuda-cudart-dev_linux-64 cuda-crt-dev_linux-64

gpu-programs: build/cuda/scenes build/cuda/roofline build/cuda/allocations build/cuda/guest build/cuda/nested \
	build/cuda/discard.so

build/cuda/guest: capture/sources/cuda/testdata/guest.cu
	@mkdir -p $(@D)
	$(NVCC) -arch=native -o $@ $< $(CUPTI_FLAGS)

build/cuda/nested: capture/sources/cuda/testdata/nested.cu
	@mkdir -p $(@D)
	$(NVCC) -arch=native -rdc=true -o $@ $< -lcudadevrt

build/cuda/allocations: capture/sources/cuda/testdata/allocations.cu
	@mkdir -p $(@D)
	$(NVCC) -g -arch=native -o $@ $< -lcuda

build/cuda/scenes build/cuda/roofline: build/cuda/%: capture/sources/cuda/testdata/%.cu
	@mkdir -p $(@D)
	$(NVCC) -O2 -arch=native -o $@ $<

build/cuda/discard.so: capture/sources/cuda/testdata/discard.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -o $@ $< $(CUPTI_FLAGS)

test-gpu: agents gpu-programs
	TRACEDECK_TEST_GPU=1 go test $(TAGS) -count=1 -v -run GPU ./capture/sources/cuda

bench-cuda: cli
	@if nvidia-smi -L >/dev/null 2>&1; then $(MAKE) --no-print-directory gpu-programs && go run ./capture/sources/cuda/bench; \
	else echo "There is no NVIDIA GPU, so CUDA is not measured."; fi
