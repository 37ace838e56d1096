package analysis

import (
	"math"

	"tracedeck/capture/trace"
)

// RoofPoint places one kernel on a roofline. Its counts and its time are means over its dispatches.
type RoofPoint struct {
	Name string
	// Precision is "fp32" or "fp64", whichever takes more of its peak. It is empty for a kernel that has neither.
	Precision string
	// Flops counts the operations of that precision, a fused multiply-add as two. Bytes is the traffic of the device's memory.
	Flops, Bytes, Seconds float64
	// The device's peaks for a second, at the clocks that it had under this kernel.
	PeakFlops, PeakBytes float64
	// Tensor is set for a kernel that uses tensor cores, whose operations are not counted.
	Tensor bool
}

// Intensity is the number of operations for each byte. It is infinite for a kernel that never left the caches.
func (p RoofPoint) Intensity() float64 {
	if p.Flops == 0 {
		return 0
	}
	return p.Flops / p.Bytes
}

// Rate is the number of operations in a second.
func (p RoofPoint) Rate() float64 { return p.Flops / p.Seconds }

// Roof names the peak that the kernel is nearer to, "memory" or "compute", and gives the share of it that is reached.
func (p RoofPoint) Roof() (name string, share float64) {
	memory, compute := p.Bytes/p.Seconds/p.PeakBytes, p.Rate()/p.PeakFlops
	if compute > memory {
		return "compute", compute
	}
	return "memory", memory
}

// Roofline returns the kernels that have the counters for one, the costliest first.
func Roofline(t *trace.Trace) (points []RoofPoint, err error) {
	_, kernels, err := Counters(t)
	for _, k := range kernels {
		if p := roofPointOf(k); p.complete() {
			points = append(points, p)
		}
	}
	return points, err
}

func roofPointOf(k *KernelCounters) RoofPoint {
	const tensorPercent = 1
	p := RoofPoint{
		Name:      k.Name,
		Bytes:     k.Mean(trace.CounterBytesRead) + k.Mean(trace.CounterBytesWritten),
		Seconds:   float64(k.cases.costNS) / float64(k.Dispatches) / 1e9,
		PeakBytes: k.Mean(trace.CounterBytesPeak) * k.Mean(trace.CounterMemoryClock),
		Tensor:    k.Mean(trace.CounterTensorBusy) >= tensorPercent,
	}
	of := func(add, mul, fma, peak string) (flops, peakFlops float64) {
		return k.Mean(add) + k.Mean(mul) + 2*k.Mean(fma), 2 * k.Mean(peak) * k.Mean(trace.CounterComputeClock)
	}
	p.Flops, p.PeakFlops = of(trace.CounterFP32Add, trace.CounterFP32Mul, trace.CounterFP32FMA, trace.CounterFP32Peak)
	if p.Flops > 0 {
		p.Precision = "fp32"
	}
	flops, peak := of(trace.CounterFP64Add, trace.CounterFP64Mul, trace.CounterFP64FMA, trace.CounterFP64Peak)
	if peak > 0 && flops/peak > p.Flops/p.PeakFlops {
		p.Precision = "fp64"
		p.Flops, p.PeakFlops = flops, peak
	}
	return p
}

// complete reports whether the kernel had every counter. A missing one gives NaN, which fails each comparison.
func (p RoofPoint) complete() bool {
	finite := !math.IsInf(p.PeakFlops+p.PeakBytes+p.Flops+p.Bytes, 0)
	return finite && p.Seconds > 0 && p.PeakFlops > 0 && p.PeakBytes > 0 && p.Flops >= 0 && p.Bytes >= 0
}
