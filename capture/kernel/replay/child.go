package replay

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/trace"
	"tracedeck/internal/self"
)

const (
	answerSuffix = ".answer"
	// After the fewest runs, a job that was not told how many to make stops once it has taken this long.
	fewestRuns, mostRuns = 5, 30
	runsPatience         = 3 * time.Second
)

// job is what the child is to do.
type job struct {
	Wanted, Recorded string // devices
	Dimensions       int
	Offset           saved.Size
	Arguments        []saved.Argument
	Inputs           [][]byte // by argument
	Variants         []Variant
	// Runs is the number of timed runs, or 0 for as many as are quickly made. With Once there are none.
	Runs int
	Once bool
}

type answer struct {
	Device     string
	Error, Log string
	Outputs    [][][]byte // by variant and argument
	TimesNS    [][]int64  // by variant
}

// Role is the child's side. Its argument is the path of a job.
var Role = self.Role{Name: "tracedeck-replay", Main: runJob}

func runJob(args []string) int {
	path := args[0]
	var j job
	err := readGob(path, &j)
	if err == nil {
		var a answer
		if err := j.run(&a); err != nil {
			a.Error = err.Error()
		}
		err = writeGob(path+answerSuffix, &a)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func readGob[T job | answer](path string, value *T) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return gob.NewDecoder(file).Decode(value)
}

func writeGob[T job | answer](path string, value *T) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(value), file.Close())
}

// bench is a job on its device. The variants share the memory objects.
type bench struct {
	*job
	*device
	objects []uintptr // by argument
}

// run gives each variant a first run, which yields its output and is not timed. The timed runs then take turns, so that
// a change in the device's clock or load falls on all alike.
func (j *job) run(a *answer) error {
	d, err := openDevice(j.Wanted, j.Recorded)
	if err != nil {
		return err
	}
	a.Device, a.TimesNS = d.name, make([][]int64, len(j.Variants))
	b := bench{job: j, device: d}
	b.createObjects()
	kernels := make([]uintptr, len(j.Variants))
	for i, v := range j.Variants {
		kernels[i], a.Log = d.build(v, len(j.Arguments))
		if d.err != nil {
			return d.err
		}
		b.setArguments(kernels[i], v)
	}
	for i, v := range j.Variants {
		b.launch(kernels[i], v)
		a.Outputs = append(a.Outputs, b.readOutputs())
	}
	start := time.Now()
	for run := 0; d.err == nil && !j.hasEnough(run, time.Since(start)); run++ {
		for i, v := range j.Variants {
			a.TimesNS[i] = append(a.TimesNS[i], b.launch(kernels[i], v))
		}
	}
	return d.err
}

// hasEnough reports whether the timed runs so far will do.
func (j *job) hasEnough(runs int, taken time.Duration) bool {
	switch {
	case j.Once:
		return true
	case j.Runs > 0:
		return runs == j.Runs
	}
	return runs == mostRuns || runs >= fewestRuns && taken > runsPatience
}

func (b *bench) createObjects() {
	extents, users := map[int64]int64{}, map[int64]int{}
	for _, a := range b.Arguments {
		if a.IsMemory() {
			extents[a.Storage] = max(extents[a.Storage], a.Origin+a.Bytes)
			users[a.Storage]++
		}
	}
	b.objects = make([]uintptr, len(b.Arguments))
	roots := map[int64]uintptr{}
	for i, a := range b.Arguments {
		access := uintptr(a.Flags & clKernelAccess)
		switch {
		case a.Kind == trace.ArgumentSampler:
			b.objects[i] = b.create("clCreateSampler", b.context, uintptr(a.Numbers[0]), uintptr(a.Numbers[1]), uintptr(a.Numbers[2]))
		case !a.IsMemory():
		case a.Kind == trace.ArgumentImage && a.Storage != a.Index:
			b.objects[i] = b.objects[a.Storage]
		case a.Kind == trace.ArgumentImage:
			b.objects[i] = b.createImage(a.Numbers, access, a.Bytes)
		case users[a.Storage] == 1:
			b.objects[i] = b.create("clCreateBuffer", b.context, access, uintptr(a.Bytes), 0)
		default: // arguments that overlapped must overlap again
			if roots[a.Storage] == 0 {
				roots[a.Storage] = b.create("clCreateBuffer", b.context, 0, uintptr(extents[a.Storage]), 0)
			}
			b.objects[i] = roots[a.Storage]
			if a.Origin != 0 {
				region := [2]int64{a.Origin, a.Bytes}
				b.objects[i] = b.create("clCreateSubBuffer", roots[a.Storage], access, clRegion, uintptr(unsafe.Pointer(&region)))
			}
		}
	}
}

func (b *bench) createImage(shape [6]uint64, access uintptr, bytes int64) uintptr {
	format := [2]uint32{uint32(shape[1]), uint32(shape[2])}
	// The words of a cl_image_desc: type, width, height, depth, layers, two pitches, levels and samples, and a buffer.
	description := [9]uint64{shape[0], shape[3], shape[4], shape[5]}
	switch shape[0] {
	case clImage1DArray:
		description[2], description[4] = 1, shape[4]
	case clImage2DArray:
		description[3], description[4] = 1, shape[5]
	case clImage1DBuffer:
		description[8] = uint64(b.create("clCreateBuffer", b.context, access, uintptr(bytes), 0))
	}
	image := b.create("clCreateImage", b.context, access, uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&description)), 0)
	var pixelBytes uint64
	b.do("clGetImageInfo", image, clPixelBytes, 8, uintptr(unsafe.Pointer(&pixelBytes)), 0)
	if b.err == nil && pixelBytes*shape[3]*shape[4]*shape[5] != uint64(bytes) {
		b.err = errors.New("an image's saved size does not fit its shape")
	}
	return image
}

func (b *bench) setArguments(kernel uintptr, v Variant) {
	for i, a := range b.Arguments {
		size, value := wordBytes, unsafe.Pointer(&b.objects[i])
		switch a.Kind {
		case trace.ArgumentLocal:
			size, value = uintptr(v.localBytes(a.Bytes)), nil
		case trace.ArgumentValue:
			size, value = uintptr(len(b.Inputs[i])), unsafe.Pointer(unsafe.SliceData(b.Inputs[i]))
		}
		failed := b.err != nil
		b.do("clSetKernelArg", kernel, uintptr(i), size, uintptr(value))
		if b.err != nil && !failed {
			b.err = fmt.Errorf("%s no longer takes %s %s as its argument %d: %w", v.Kernel, a.Type, a.Name, i, b.err)
		}
	}
}

// transfer does a blocking "Read" or "Write" of a whole memory argument.
func (b *bench) transfer(verb string, index int, content []byte) {
	if a := b.Arguments[index]; a.Kind == trace.ArgumentImage {
		b.do("clEnqueue"+verb+"Image", b.queue, b.objects[index], 1, uintptr(unsafe.Pointer(new(saved.Size))),
			uintptr(unsafe.Pointer(&a.Numbers[3])), 0, 0, uintptr(unsafe.Pointer(&content[0])), 0, 0, 0)
	} else {
		b.do("clEnqueue"+verb+"Buffer", b.queue, b.objects[index], 1, 0, uintptr(len(content)),
			uintptr(unsafe.Pointer(&content[0])), 0, 0, 0)
	}
}

// launch runs a kernel on the saved inputs, and returns its time on the device.
func (b *bench) launch(kernel uintptr, v Variant) int64 {
	for i, a := range b.Arguments {
		if a.IsMemory() {
			b.transfer("Write", i, b.Inputs[i])
		}
	}
	local := &v.Local
	if v.Local == (saved.Size{}) {
		local = nil
	}
	var event uintptr
	var start, end int64
	b.do("clFinish", b.queue)
	b.do("clEnqueueNDRangeKernel", b.queue, kernel, uintptr(b.Dimensions),
		uintptr(unsafe.Pointer(&b.Offset)), uintptr(unsafe.Pointer(&v.Global)), uintptr(unsafe.Pointer(local)),
		0, 0, uintptr(unsafe.Pointer(&event)))
	b.do("clFinish", b.queue)
	b.do("clGetEventProfilingInfo", event, clProfilingStart, 8, uintptr(unsafe.Pointer(&start)), 0)
	b.do("clGetEventProfilingInfo", event, clProfilingEnd, 8, uintptr(unsafe.Pointer(&end)), 0)
	b.do("clReleaseEvent", event)
	return end - start
}

func (b *bench) readOutputs() [][]byte {
	outputs := make([][]byte, len(b.Arguments))
	for i, a := range b.Arguments {
		if a.IsMemory() {
			outputs[i] = make([]byte, a.Bytes)
			b.transfer("Read", i, outputs[i])
		}
	}
	return outputs
}
