BENCHES += bench-formats

.PHONY: bench-formats
bench-formats:
	go run -tags sqlite_vtable ./tools/bench/formats
