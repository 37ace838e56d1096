# make soak kills programs and recorders at random moments. With TRACEDECK_TEST_GPU=1 it includes CUDA.
SOAK_RUNS ?= 1000

.PHONY: soak
soak: test-setup $(if $(TRACEDECK_TEST_GPU),gpu-programs)
	go test $(TAGS) -count 1 -timeout 2h ./capture/e2e/soak -runs $(SOAK_RUNS)
