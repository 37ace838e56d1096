# The child process that calls NVML and guards stable clocks. Both binaries embed it.
# go-nvml is held at 0.12: the wrappers of later releases print pages of warnings about deprecated functions.
SENSORS_HELPER := capture/agent/embedded/tracedeck-sensors
EMBEDDED_FILES += $(SENSORS_HELPER)

agents: $(SENSORS_HELPER)

$(SENSORS_HELPER): $(filter-out %_test.go,$(wildcard $(addprefix capture/sources/sensors/,meter/*.go clocks/*.go helper/*.go) capture/trace/sensor/*.go))
	go build -buildvcs=false -ldflags '-s -w' -o $@ ./capture/sources/sensors/helper
	@touch $@
