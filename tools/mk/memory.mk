BENCHES += bench-memory

.PHONY: bench-memory
bench-memory:
	go test $(TAGS) -run '^$$' -bench Moment -benchtime 1x ./ui/views/memory
