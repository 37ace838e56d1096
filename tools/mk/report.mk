BENCHES += bench-report bench-compare

.PHONY: bench-report bench-compare
bench-report:
	go run -tags sqlite_vtable ./tools/bench/report

bench-compare: cli
	tools/bench/report/gate.sh bin/tracedeck
