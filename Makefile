# make            builds bin/tracedeck and bin/tracedeck-panel
# make cli        builds only the first, which needs no window system
# make run        installs what is missing, captures the sample and shows it
# make test       installs what is missing and runs every test
# make lint       checks the Go and C sources
# make bench      measures speed, as ratios

# Each new set of tags or C flags compiles SQLite and Fyne again, so every Go command takes these.
TAGS := -tags sqlite_vtable
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
GO_BUILD := go build $(TAGS) -ldflags '-X tracedeck/app.Version=$(VERSION)'
PACKAGES := tools/setup/packages
C_WARNINGS := -Wall -Wextra $(if $(CI),-Werror)
C_SOURCES = $(shell git ls-files '*.c' '*.h')

.PHONY: all cli panel run test test-setup lint bench clean
all: cli panel

# These parts add to BENCHES and TEST_SETUP. Those of the sources come first, since they also add to the agent.
AGENT := capture/agent
GENERATOR := $(filter-out %_test.go,$(wildcard $(AGENT)/gen/*.go))
include capture/sources/*/source.mk tools/mk/*.mk

cli: agents
	$(GO_BUILD) -o bin/tracedeck ./app/cmd/tracedeck

panel: agents
	$(GO_BUILD) -o bin/tracedeck-panel ./app/cmd/tracedeck-panel

HAS_DISPLAY := $(DISPLAY)$(WAYLAND_DISPLAY)

run:
	@tools/setup/install-packages $(PACKAGES)/build.txt $(PACKAGES)/run.txt $(if $(HAS_DISPLAY),$(PACKAGES)/build-panel.txt)
	@$(MAKE) --no-print-directory cli $(if $(HAS_DISPLAY),panel)
	bin/tracedeck sample $(if $(HAS_DISPLAY),--open)

test-setup:
	@tools/setup/install-packages $(PACKAGES)/*.txt
	@$(MAKE) --no-print-directory agents $(TEST_SETUP)

# The property tests are seeded: RAPID_SEED=0 tries new cases. Results are not cached, because Go cannot see that the
# tests depend on the agents and on drivers.
test: test-setup
	RAPID_SEED=$(or $(RAPID_SEED),1) go test $(TAGS) -race -count 1 -timeout 40m ./...

GOLANGCI_LINT := $(or $(shell command -v golangci-lint),build/lint/bin/golangci-lint)

build/lint/bin/golangci-lint:
	@tools/setup/install-conda build/lint --no-deps golangci-lint=2.12.2

lint: $(GOLANGCI_LINT)
	@tools/setup/install-packages $(PACKAGES)/lint.txt
	go vet $(TAGS) ./...
	$(GOLANGCI_LINT) run ./...
	clang-format --dry-run -Werror $(C_SOURCES)

bench: test-setup cli
	@for bench in $(BENCHES); do $(MAKE) --no-print-directory $$bench || exit; done

clean:
	rm -rf bin build $(EMBEDDED_FILES) $(WINDOWS_EMBEDDED)
