BENCHES += bench-library

.PHONY: bench-library
bench-library:
	go run -tags sqlite_vtable ./tools/bench/library
