# The agent and the sample, which both binaries embed.
EMBEDDED_FILES += $(AGENT)/embedded/libtracedeck-agent.so $(AGENT)/embedded/reduction

# Every source's C goes into the one library. A source's own part of the Makefile adds what it generates.
AGENT_FOLDERS := $(AGENT)/core $(AGENT)/hook $(wildcard capture/sources/*/agent)
AGENT_SOURCES := $(filter-out %_windows.c $(AGENT_BUILT_APART),$(wildcard $(addsuffix /*.c,$(AGENT_FOLDERS)))) $(AGENT_GENERATED)
AGENT_HEADERS := $(wildcard $(addsuffix /*.h,$(AGENT_FOLDERS) capture/engine/spool))
# The list of sources is among these so that the agent is built again when one is taken away.
AGENT_INPUTS := $(AGENT_SOURCES) $(AGENT_HEADERS) capture/sources/sources.go tools/mk/agent.mk
# nodelete: a loader closes a driver that has no platforms, and the agent must outlive that.
AGENT_FLAGS := -std=gnu11 -D_GNU_SOURCE $(C_WARNINGS) -I$(AGENT) -Icapture/engine/spool -Ibuild -fPIC -fno-plt -fvisibility=hidden \
	-shared -pthread -Wl,-z,nodelete,-z,defs,-z,now,-Bsymbolic

.PHONY: agents
agents: $(EMBEDDED_FILES)

$(AGENT)/embedded/libtracedeck-agent.so: $(AGENT_INPUTS)
	@echo "$(CC) -o $@"
	@$(CC) $(AGENT_FLAGS) -O2 $(CFLAGS) -o $@ $(AGENT_SOURCES) -ldl

$(AGENT)/embedded/reduction: assets/samples/reduction.c
	$(CC) -std=gnu11 $(C_WARNINGS) -O2 $(CFLAGS) -o $@ $< -ldl

# The tests also run their programs with these builds of the agent.
SANITIZE_address := address,undefined
SANITIZE_thread := thread
TEST_SETUP += build/address/libtracedeck-agent.so build/thread/libtracedeck-agent.so

build/%/libtracedeck-agent.so: $(AGENT_INPUTS)
	@mkdir -p $(@D)
	@echo "$(CC) -o $@"
	@$(CC) $(AGENT_FLAGS) -O0 -g -fsanitize=$(SANITIZE_$*) -fno-sanitize-recover=all -o $@ $(AGENT_SOURCES) -ldl
