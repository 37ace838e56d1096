package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"tracedeck/internal/clresult"
)

// Values of the OpenCL API.
const (
	clPlatformName    = 0x0902
	clDeviceType      = 0x1000
	clDeviceName      = 0x102B
	clDeviceTypeGPU   = 1 << 2
	clDeviceTypeAll   = 0xFFFFFFFF
	clQueueProfiling  = 1 << 1
	clBuildLog        = 0x1183
	clKernelArguments = 0x1191
	clRegion          = 0x1220
	clProfilingStart  = 0x1282
	clProfilingEnd    = 0x1283
	clPixelBytes      = 0x1111
	clImage1DArray    = 0x10F5
	clImage1DBuffer   = 0x10F6
	clImage2DArray    = 0x10F3
	// clKernelAccess has the flags that say whether kernels may read and write a memory object.
	clKernelAccess = 7

	wordBytes = unsafe.Sizeof(uintptr(0))
)

// device is a queue on the device that a job runs on. The first failure sticks, and makes later calls do nothing.
// Nothing but events is released, since the process is about to end.
type device struct {
	name               string
	id, context, queue uintptr
	err                error
}

func (d *device) check(function string, status int32) {
	if status != 0 && d.err == nil {
		d.err = fmt.Errorf("%s failed with %s", function, cmp.Or(clresult.Name(int64(status)), strconv.Itoa(int(status))))
	}
}

// do calls a function that returns its status.
//
//go:uintptrescapes
func (d *device) do(function string, args ...uintptr) {
	if d.err == nil {
		d.check(function, int32(call(function, args...)))
	}
}

// create calls a function that returns an object, and whose last parameter, left out here, takes its status.
//
//go:uintptrescapes
func (d *device) create(function string, args ...uintptr) (object uintptr) {
	if d.err == nil {
		object = call(function, append(args, uintptr(unsafe.Pointer(&lastStatus)))...)
		d.check(function, lastStatus)
	}
	return object
}

// lastStatus has an address that never changes. The child calls OpenCL from one thread.
var lastStatus int32

func terminated(text string) *byte { return &append([]byte(text), 0)[0] }

// text asks one of the functions that give information. The arguments are those before the size.
func text(function string, args ...uintptr) string {
	var size uintptr
	ask := func(room uintptr, into *byte) {
		if len(args) == 2 {
			call(function, args[0], args[1], room, uintptr(unsafe.Pointer(into)), uintptr(unsafe.Pointer(&size)))
		} else {
			call(function, args[0], args[1], args[2], room, uintptr(unsafe.Pointer(into)), uintptr(unsafe.Pointer(&size)))
		}
	}
	ask(0, nil)
	value := make([]byte, size+1)
	ask(size, &value[0])
	return strings.Trim(string(value), "\x00 \n")
}

type candidate struct {
	id             uintptr
	name, platform string
	isGPU          bool
}

func candidates() (all []candidate) {
	var platforms, devices [64]uintptr
	var platformCount uint32
	call("clGetPlatformIDs", uintptr(len(platforms)), uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&platformCount)))
	for _, platform := range platforms[:min(int(platformCount), len(platforms))] {
		var count uint32
		call("clGetDeviceIDs", platform, clDeviceTypeAll, uintptr(len(devices)),
			uintptr(unsafe.Pointer(&devices)), uintptr(unsafe.Pointer(&count)))
		for _, id := range devices[:min(int(count), len(devices))] {
			var kind uint64
			call("clGetDeviceInfo", id, clDeviceType, 8, uintptr(unsafe.Pointer(&kind)), 0)
			all = append(all, candidate{
				id: id, name: text("clGetDeviceInfo", id, clDeviceName), platform: text("clGetPlatformInfo", platform, clPlatformName),
				isGPU: kind&clDeviceTypeGPU != 0,
			})
		}
	}
	return all
}

// chooseDevice takes the first device whose name or platform holds wanted. Without that it takes the recorded one, or a
// GPU, or any.
func chooseDevice(all []candidate, wanted, recorded string) (candidate, error) {
	if all == nil {
		return candidate{}, errors.New("there is no OpenCL device: " +
			"install your GPU's OpenCL driver, or pocl-opencl-icd to run kernels on the CPU")
	}
	if wanted == "" {
		at := slices.IndexFunc(all, func(c candidate) bool { return c.name == recorded })
		if at < 0 {
			at = slices.IndexFunc(all, func(c candidate) bool { return c.isGPU })
		}
		return all[max(at, 0)], nil
	}
	var names []string
	for _, c := range all {
		if strings.Contains(strings.ToLower(c.name+"\n"+c.platform), strings.ToLower(wanted)) {
			return c, nil
		}
		names = append(names, c.name)
	}
	return candidate{}, fmt.Errorf("no device's name holds %q; there is: %s", wanted, strings.Join(names, "; "))
}

func openDevice(wanted, recorded string) (*device, error) {
	if err := loadOpenCL(); err != nil {
		return nil, err
	}
	chosen, err := chooseDevice(candidates(), wanted, recorded)
	if err != nil {
		return nil, err
	}
	d := &device{name: chosen.name, id: chosen.id}
	d.context = d.create("clCreateContext", 0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0)
	d.queue = d.create("clCreateCommandQueue", d.context, d.id, clQueueProfiling)
	return d, d.err
}

// build returns a variant's kernel, or the compiler's complaint.
func (d *device) build(v Variant, arguments int) (kernel uintptr, log string) {
	source := terminated(v.Source)
	program := d.create("clCreateProgramWithSource", d.context, 1, uintptr(unsafe.Pointer(&source)), 0)
	if d.err != nil {
		return 0, ""
	}
	d.do("clBuildProgram", program, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(unsafe.Pointer(terminated(v.Options))), 0, 0)
	if d.err != nil {
		return 0, text("clGetProgramBuildInfo", program, d.id, clBuildLog)
	}
	kernel = d.create("clCreateKernel", program, uintptr(unsafe.Pointer(terminated(v.Kernel))))
	if d.err != nil {
		d.err = fmt.Errorf("the source has no kernel %s (%w)", v.Kernel, d.err)
	}
	var count uint32
	d.do("clGetKernelInfo", kernel, clKernelArguments, 4, uintptr(unsafe.Pointer(&count)), 0)
	if d.err == nil && int(count) != arguments {
		d.err = fmt.Errorf("%s takes %d arguments, and the dispatch has %d: an edit must keep the parameters", v.Kernel, count, arguments)
	}
	return kernel, ""
}
