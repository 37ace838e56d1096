package opencl

/*
#include <stddef.h>
#include <stdint.h>

static void *find_function(void *f, const char *name) { return ((void *(*)(const char *))f)(name); }

static int32_t list_platforms(void *f, uint32_t room, uintptr_t *ids, uint32_t *count) {
	return ((int32_t(*)(uint32_t, void *, uint32_t *))f)(room, ids, count);
}

static int32_t list_devices(void *f, uintptr_t platform, uint32_t room, uintptr_t *ids, uint32_t *count) {
	const uint64_t every_type = 0xFFFFFFFF;
	return ((int32_t(*)(void *, uint64_t, uint32_t, void *, uint32_t *))f)((void *)platform, every_type, room, ids, count);
}

static int32_t get_info(void *f, uintptr_t object, uint32_t what, size_t room, void *value) {
	return ((int32_t(*)(void *, uint32_t, size_t, void *, size_t *))f)((void *)object, what, room, value, NULL);
}

static void *icd_entry(void *lookup) { return find_function(lookup, "clIcdGetPlatformIDsKHR"); }
*/
import "C"

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"tracedeck/internal/probe"
)

// Values of the OpenCL API. The probe needs no header and no library to build.
const (
	clPlatformVersion  = 0x0901
	clPlatformName     = 0x0902
	clDeviceType       = 0x1000
	clComputeUnits     = 0x1002
	clGlobalMemSize    = 0x101F
	clTimerResolution  = 0x1025
	clDeviceName       = 0x102B
	clDriverVersion    = 0x102D
	clDeviceTypeCPU    = 1 << 1
	clDeviceTypeGPU    = 1 << 2
	clPlatformNotFound = -1001

	clMaxObjects = 64
)

var (
	loaderProbe    = probe.Probe[string]{Name: "opencl-loader", Ask: askLoader}
	platformsProbe = probe.Probe[[]platformFacts]{Name: "opencl-platforms", Ask: askPlatforms}
	// DriverProbe starts the driver at a path, and counts its platforms.
	DriverProbe = probe.Probe[int]{Name: "opencl-driver", Ask: askDriver}
)

func askLoader(string) (path string, err error) {
	loader, err := probe.Load(loaderLibrary)
	if err != nil {
		return "", err
	}
	return loader.Path(), nil
}

func listPlatforms(function unsafe.Pointer) ([]C.uintptr_t, error) {
	ids, count := make([]C.uintptr_t, clMaxObjects), C.uint32_t(0)
	if status := C.list_platforms(function, clMaxObjects, &ids[0], &count); status != 0 && status != clPlatformNotFound {
		return nil, fmt.Errorf("listing the platforms failed with error %d", status)
	}
	return ids[:min(count, clMaxObjects)], nil
}

// askDriver starts one driver as a loader would, and returns the number of its platforms.
func askDriver(library string) (int, error) {
	driver, err := probe.Load(library)
	if err != nil {
		return 0, err
	}
	entry := driver.Symbol("clIcdGetPlatformIDsKHR")
	if lookup := driver.Symbol("clGetExtensionFunctionAddress"); entry == nil && lookup != nil {
		entry = C.icd_entry(lookup)
	}
	if entry == nil {
		return 0, errors.New("it is not an OpenCL driver")
	}
	ids, err := listPlatforms(entry)
	return len(ids), err
}

// clInfo asks clGetPlatformInfo or clGetDeviceInfo about an object. What it cannot get reads as zero.
type clInfo struct {
	function unsafe.Pointer
	object   C.uintptr_t
}

func (i clInfo) bytes(what C.uint32_t) []byte {
	value := make([]byte, 1024)
	C.get_info(i.function, i.object, what, C.size_t(len(value)), unsafe.Pointer(&value[0]))
	return value
}

func (i clInfo) text(what C.uint32_t) string {
	text, _, _ := bytes.Cut(i.bytes(what), []byte{0})
	return strings.Join(strings.Fields(string(text)), " ")
}

func (i clInfo) number(what C.uint32_t) int64 {
	return int64(binary.LittleEndian.Uint64(i.bytes(what)))
}

// askPlatforms lists what a program sees through the loader.
func askPlatforms(string) (platforms []platformFacts, err error) {
	loader, err := probe.Load(loaderLibrary)
	if err != nil {
		return nil, err
	}
	ids, err := listPlatforms(loader.Symbol("clGetPlatformIDs"))
	for _, id := range ids {
		about := clInfo{loader.Symbol("clGetPlatformInfo"), id}
		platform := platformFacts{Name: about.text(clPlatformName), Version: about.text(clPlatformVersion)}
		devices, count := make([]C.uintptr_t, clMaxObjects), C.uint32_t(0)
		if C.list_devices(loader.Symbol("clGetDeviceIDs"), id, clMaxObjects, &devices[0], &count) != 0 {
			count = 0
		}
		for _, device := range devices[:min(count, clMaxObjects)] {
			platform.Devices = append(platform.Devices, describeDevice(clInfo{loader.Symbol("clGetDeviceInfo"), device}))
		}
		platforms = append(platforms, platform)
	}
	return platforms, err
}

func describeDevice(about clInfo) deviceFacts {
	kind := "accelerator"
	if bits := about.number(clDeviceType); bits&clDeviceTypeGPU != 0 {
		kind = "GPU"
	} else if bits&clDeviceTypeCPU != 0 {
		kind = "CPU"
	}
	return deviceFacts{
		about.text(clDeviceName), kind, about.text(clDriverVersion),
		about.number(clComputeUnits), about.number(clGlobalMemSize), about.number(clTimerResolution),
	}
}
