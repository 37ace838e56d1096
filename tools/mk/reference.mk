.PHONY: reference
reference:
	go run $(TAGS) ./tools/reference docs
