# The pictures in the README: two tests drive the real window on a virtual display, and save what they see.
.PHONY: screenshots
screenshots: test-setup
	@mkdir -p docs/images
	go test $(TAGS) -count 1 -parallel 1 -run Tour ./app/cmd/tracedeck-panel -screenshots $(CURDIR)/docs/images
