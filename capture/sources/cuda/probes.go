package cuda

/*
static const char *ask_text(void *function) { return ((const char *(*)(void))function)(); }
static int ask_number(void *function, int *number) { return ((int (*)(int *))function)(number); }
static int start_cuda(void *function) { return ((int (*)(unsigned))function)(0); }
static int ask_name(void *function, char *name, int size, int device) {
	return ((int (*)(char *, int, int))function)(name, size, device);
}
*/
import "C"

import (
	"fmt"

	"tracedeck/internal/probe"
)

var (
	driverProbe   = probe.Probe[driverFacts]{Name: "cuda", Ask: askDriver}
	cuptiProbe    = probe.Probe[string]{Name: "cupti", Ask: askAgent("tracedeck_agent_find_cupti")}
	countersProbe = probe.Probe[string]{Name: "cuda-counters", Ask: askAgent("tracedeck_agent_list_counters")}
)

func askDriver(string) (found driverFacts, err error) {
	driver, err := probe.Load(driverLibrary)
	if err != nil {
		return found, err
	}
	if result := C.start_cuda(driver.Symbol("cuInit")); result != 0 {
		return found, fmt.Errorf("%s does not start: %s", driver.Path(), resultName("cuInit", int64(result)))
	}
	var version, count C.int
	C.ask_number(driver.Symbol("cuDriverGetVersion"), &version)
	C.ask_number(driver.Symbol("cuDeviceGetCount"), &count)
	found.Library = driver.Path()
	found.Version = int(version)
	for device := range count {
		var name [256]C.char
		C.ask_name(driver.Symbol("cuDeviceGetName"), &name[0], C.int(len(name)-1), device)
		found.Devices = append(found.Devices, C.GoString(&name[0]))
	}
	return found, nil
}

// askAgent has the agent answer, so that the doctor finds CUPTI just as a capture does.
func askAgent(function string) func(library string) (string, error) {
	return func(library string) (string, error) {
		agent, err := probe.Load(library)
		if err != nil {
			return "", err
		}
		return C.GoString(C.ask_text(agent.Symbol(function))), nil
	}
}
