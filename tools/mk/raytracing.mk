BENCHES += bench-raytracing
TEST_SETUP += build/gltf-validator

# The ray-tracing sample, which both binaries embed. Each shader becomes a C header, whose array is named after its file.
COURTYARD := assets/samples/courtyard
COURTYARD_SHADERS := $(patsubst $(COURTYARD)/%,build/courtyard/%.h,$(wildcard $(COURTYARD)/depth.*))
EMBEDDED_FILES += $(AGENT)/embedded/courtyard
agents: $(AGENT)/embedded/courtyard

build/courtyard/%.h: $(COURTYARD)/%
	@mkdir -p $(@D)
	glslangValidator --quiet --target-env vulkan1.2 --vn $(subst .,_,$*) -o $@ $<

$(AGENT)/embedded/courtyard: $(COURTYARD)/courtyard.c $(wildcard $(COURTYARD)/*.h) $(COURTYARD_SHADERS)
	$(CC) -std=gnu11 $(C_WARNINGS) -O1 $(CFLAGS) -Ibuild/courtyard -o $@ $< -ldl -lm

# Khronos' validator, which the tests give the glTF export.
build/gltf-validator:
	@tools/setup/install-conda $@ nodejs=22
	@[ ! -d $@ ] || PATH="$(CURDIR)/$@/bin:$$PATH" npm install --loglevel=error --no-audit --no-fund --ignore-scripts --prefix $@ \
		gltf-validator@2.0.0-dev.3.10 || { rm -rf $@; exit 1; }

.PHONY: bench-raytracing
bench-raytracing:
	go run $(TAGS) ./tools/bench/raytracing
