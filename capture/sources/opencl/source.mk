OPENCL := capture/sources/opencl
AGENT_GENERATED += build/opencl_calls.c
WINDOWS_AGENT_FOLDERS += $(OPENCL)/agent
WINDOWS_AGENT_GENERATED += build/opencl_calls.c
WINDOWS_HOOKED_DLLS += td_cl_dll

build/opencl_calls.c: $(OPENCL)/agent/calls.c.tmpl $(OPENCL)/agent/calls.txt $(GENERATOR)
	@mkdir -p build
	go run ./$(AGENT)/gen -o $@ $< $(OPENCL)/agent/calls.txt

# Two real loaders that ignore layers: the CUDA toolkit's, and the ocl-icd of Ubuntu 22.04's time.
TEST_SETUP += build/loader-cuda build/loader-old

build/loader-cuda:
	@tools/setup/install-conda $@ --no-deps cuda-opencl

build/loader-old:
	@tools/setup/install-conda $@ --no-deps ocl-icd=2.2.13

BENCHES += bench-opencl

.PHONY: bench-opencl
bench-opencl: cli build/bench/load build/bench/minimal-layer.so
	go run $(TAGS) ./tools/bench/opencl

build/bench/load: tools/bench/opencl/programs/load.c testdata/opencl/setup.h
	@mkdir -p $(@D)
	$(CC) -O2 -D_GNU_SOURCE $(C_WARNINGS) -Itestdata/opencl -pthread -o $@ $< -lOpenCL

build/bench/minimal-layer.so: tools/bench/opencl/programs/minimal_layer.c
	@mkdir -p $(@D)
	$(CC) -O2 $(C_WARNINGS) -shared -fPIC -o $@ $<
