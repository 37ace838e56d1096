BENCHES += bench-cpu

.PHONY: bench-cpu
bench-cpu: cli
	go run $(TAGS) ./tools/bench/cpu
