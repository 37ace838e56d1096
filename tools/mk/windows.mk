# make windows cross-builds both programs into bin/windows, and packs them as bin/tracedeck-windows.zip.
WINDOWS_CC := x86_64-w64-mingw32-gcc
WINDOWS_ENV := CGO_ENABLED=1 GOOS=windows GOARCH=amd64 CC=$(WINDOWS_CC)
WINDOWS_FLAGS := -std=gnu11 -O2 $(C_WARNINGS) -D_WIN32_WINNT=0x0A00 -isystem build/windows/include -static-libgcc
WINDOWS_EMBEDDED := $(AGENT)/embedded-windows/tracedeck-agent.dll $(AGENT)/embedded-windows/reduction.exe
# A source that runs here adds its folder, what it generates, and the td_dll of each library that it hooks.
WINDOWS_AGENT_FOLDERS += $(AGENT)/core $(AGENT)/hook
WINDOWS_AGENT_SOURCES := $(filter-out %_linux.c,$(wildcard $(addsuffix /*.c,$(WINDOWS_AGENT_FOLDERS)))) $(WINDOWS_AGENT_GENERATED)
WINDOWS_BUILD = $(WINDOWS_ENV) go build $(TAGS) -ldflags '-s -X tracedeck/app.Version=$(VERSION) $(1)'

.PHONY: windows windows-cli windows-panel windows-tools lint-windows bench-windows
windows: windows-cli windows-panel
	rm -f bin/tracedeck-windows.zip
	zip -qj bin/tracedeck-windows.zip bin/windows/tracedeck.exe bin/windows/tracedeck-panel.exe LICENSE docs/windows.md

windows-cli: $(WINDOWS_EMBEDDED)
	$(call WINDOWS_BUILD) -o bin/windows/tracedeck.exe ./app/cmd/tracedeck

windows-panel: $(WINDOWS_EMBEDDED)
	$(call WINDOWS_BUILD,-H windowsgui) -o bin/windows/tracedeck-panel.exe ./app/cmd/tracedeck-panel

# OpenCL's headers serve both systems, but the others beside them do not.
build/windows/include:
	@tools/setup/install-packages $(PACKAGES)/windows.txt
	@mkdir -p $@ && ln -s /usr/include/CL $@/CL

$(AGENT)/embedded-windows/tracedeck-agent.dll: $(WINDOWS_AGENT_SOURCES) $(AGENT_HEADERS) capture/engine/program/enter_windows.h tools/mk/windows.mk | build/windows/include
	@echo "$(WINDOWS_CC) -o $@"
	@$(WINDOWS_CC) $(WINDOWS_FLAGS) -DWIN32_LEAN_AND_MEAN -I$(AGENT) -Icapture/engine/spool -Icapture/engine/program -shared -s -Wl,--no-insert-timestamp \
		'-DTD_EACH_DLL(F)=$(patsubst %,F(%),$(WINDOWS_HOOKED_DLLS))' -o $@ $(WINDOWS_AGENT_SOURCES) -lsynchronization

$(AGENT)/embedded-windows/reduction.exe: assets/samples/reduction.c | build/windows/include
	$(WINDOWS_CC) $(WINDOWS_FLAGS) -s -Wl,--no-insert-timestamp -o $@ $<

# The tests are Linux programs that drive Wine, so only the product is checked as Windows code.
lint: lint-windows
lint-windows: build/windows/include
	@$(MAKE) --no-print-directory $(GOLANGCI_LINT)
	$(WINDOWS_ENV) $(GOLANGCI_LINT) run --tests=false --disable unused,unparam \
		$$($(WINDOWS_ENV) go list $(TAGS) -deps -f '{{if .Module}}{{if .Module.Main}}{{.Dir}}{{end}}{{end}}' ./app/cmd/...)

# What the tests run under Wine, in one prefix that they share. Its drive Z: is a link to /, which goimports would
# follow without end if the folder's name did not begin with a dot.
WINE_DIR := build/windows
WINE_PROGRAMS := $(addprefix $(WINE_DIR)/,linked.exe loads.exe plugin.dll)
BENCHES += bench-windows
TEST_SETUP += windows-cli windows-panel windows-tools
windows-tools: $(WINE_PROGRAMS) $(addprefix $(WINE_DIR)/,leave.exe vulkan.exe bcryptprimitives.installed pdh.installed locales)

$(WINE_DIR)/libOpenCL.a: $(OPENCL)/agent/calls.txt | build/windows/include
	{ echo EXPORTS; grep -oE '\bcl[A-Z]\w+\(' $< | tr -d '(' | sort -u; } > $@.def
	$(WINDOWS_CC:gcc=dlltool) -D OpenCL.dll -d $@.def -l $@

$(WINE_DIR)/loads.exe: KIND := -DLOADS
$(WINE_DIR)/plugin.dll: KIND := -shared
$(WINE_PROGRAMS): testdata/windows/puppet.c $(AGENT)/include/tracedeck.h $(WINE_DIR)/libOpenCL.a
	$(WINDOWS_CC) $(WINDOWS_FLAGS) -O1 -g $(KIND) -I$(AGENT)/include -o $@ $< -L$(WINE_DIR) -lOpenCL

$(WINE_DIR)/vulkan.exe: testdata/windows/vulkan.c | build/windows/include
	$(WINDOWS_CC) $(WINDOWS_FLAGS) -o $@ $<

$(WINE_DIR)/leave.exe: testdata/windows/leave.c $(AGENT)/include/tracedeck.h | build/windows/include
	$(WINDOWS_CC) $(WINDOWS_FLAGS) -I$(AGENT)/include -o $@ $<

$(WINE_DIR)/prefix.made: | build/windows/include
	@tools/setup/install-packages $(PACKAGES)/wine.txt
	export WINEPREFIX=$(CURDIR)/$(WINE_DIR)/.prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' DISPLAY= && \
		wine wineboot --init && wine winecfg -v win10 && wineserver --wait
	@touch $@

$(WINE_DIR)/%.installed: testdata/windows/%.c $(WINE_DIR)/prefix.made
	$(WINDOWS_CC) $(WINDOWS_FLAGS) -shared -o $(WINE_DIR)/.prefix/drive_c/windows/system32/$*.dll $<
	@touch $@

$(WINE_DIR)/locales: | $(WINE_DIR)/prefix.made
	mkdir -p $@.new && localedef -i hu_HU -f UTF-8 $@.new/hu_HU.UTF-8 && mv $@.new $@

build/bench/cheap-call: tools/bench/windows/programs/cheap_call.c
	@mkdir -p $(@D)
	$(CC) -O2 $(C_WARNINGS) -o $@ $< -lOpenCL

build/bench/cheap-call.exe: tools/bench/windows/programs/cheap_call.c $(WINE_DIR)/libOpenCL.a
	@mkdir -p $(@D)
	$(WINDOWS_CC) $(WINDOWS_FLAGS) -o $@ $< -L$(WINE_DIR) -lOpenCL

bench-windows: cli windows-cli windows-tools build/bench/cheap-call build/bench/cheap-call.exe
	go run $(TAGS) ./tools/bench/windows
