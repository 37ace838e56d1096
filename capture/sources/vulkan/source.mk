VULKAN := capture/sources/vulkan
AGENT_GENERATED += build/vulkan_calls.o build/vulkan_newer.o
AGENT_BUILT_APART += $(VULKAN)/agent/newer_linux.c

# A statement runs after those of earlier tables.
VULKAN_TABLES := $(patsubst %,$(VULKAN)/agent/%.txt,first calls memory rays last)

build/vulkan_core.i:
	@mkdir -p build
	@$(CC) $(CFLAGS) -E -P -include vulkan/vulkan_core.h -x c /dev/null -o $@ || \
		{ echo "The Vulkan headers are missing: install libvulkan-dev."; false; }

build/vulkan_calls.c build/vulkan_calls.h: build/vulkan_%: $(VULKAN)/agent/%.tmpl $(VULKAN_TABLES) build/vulkan_core.i $(GENERATOR)
	go run ./$(AGENT)/gen -header build/vulkan_core.i -o $@ $< $(VULKAN_TABLES)

# These hundreds of wrappers only pass calls on and are slow to compile, so every build of the agent shares them.
# The second set reads past a short call's arguments, which a sanitizer would refuse.
build/vulkan_calls.o: build/vulkan_calls.c
build/vulkan_newer.o: $(VULKAN)/agent/newer_linux.c
build/vulkan_calls.o build/vulkan_newer.o: build/vulkan_calls.h $(wildcard $(VULKAN)/agent/*.h $(AGENT)/core/*.h capture/engine/spool/*.h)
	@echo "$(CC) -o $@"
	@$(CC) $(AGENT_FLAGS) -O1 $(CFLAGS) -c -o $@ $(filter %.c,$^)

BENCHES += bench-vulkan
TEST_SETUP += build/vulkan-shaders build/lavapipe

# Each shader becomes a C header, whose array is named after its file.
VULKAN_SHADERS := $(filter-out %.c %.h,$(wildcard testdata/vulkan/*))
build/vulkan-shaders: $(VULKAN_SHADERS)
	@mkdir -p $@
	for shader in $(notdir $^); do \
		glslangValidator --quiet --target-env vulkan1.2 --vn $$(echo $$shader | tr . _) -o $@/$$shader.h testdata/vulkan/$$shader || exit; \
	done
	@touch $@

# Debian 12's lavapipe has no mesh shaders, and no command that is newer than its headers.
build/lavapipe:
	@tools/setup/install-conda $@ mesa-lavapipe=26.2.3

build/bench/vulkan-dispatches: tools/bench/vulkan/programs/dispatches.c testdata/vulkan/harness.h build/vulkan-shaders
	@mkdir -p $(@D)
	$(CC) $(C_WARNINGS) -O2 -Itestdata/vulkan -Ibuild/vulkan-shaders -o $@ $< -lvulkan

.PHONY: bench-vulkan
bench-vulkan: cli build/bench/vulkan-dispatches
	go run $(TAGS) ./tools/bench/vulkan bin/tracedeck build/bench/vulkan-dispatches
