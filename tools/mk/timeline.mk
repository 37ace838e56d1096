BENCHES += bench-timeline

.PHONY: bench-timeline
bench-timeline:
	go run -tags sqlite_vtable ./tools/bench/timeline
