package cuda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Counter is a hardware counter that can be asked for. A portable one has Metric, NVIDIA's name for it.
type Counter struct{ Device, Name, Unit, Meaning, Metric string }

// Portable lists the counters whose names are Tracedeck's own.
var Portable = []Counter{
	{Name: "instructions", Unit: "instructions", Meaning: "instructions executed, counted once for each warp", Metric: "smsp__inst_executed.sum"},
	{Name: trace.CounterBytesRead, Unit: "bytes", Meaning: "read from the device's memory", Metric: "dram__bytes_read.sum"},
	{Name: trace.CounterBytesWritten, Unit: "bytes", Meaning: "written to the device's memory", Metric: "dram__bytes_write.sum"},
	{Name: "cache_hit_rate", Unit: "%", Meaning: "accesses that the last-level cache served", Metric: "lts__t_sector_hit_rate.pct"},
	{Name: "occupancy", Unit: "%", Meaning: "achieved occupancy: resident warps over the most that fit", Metric: "sm__warps_active.avg.pct_of_peak_sustained_active"},
	{Name: trace.CounterComputeBusy, Unit: "%", Meaning: "use of the busiest part of the compute units", Metric: "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
	{Name: trace.CounterMemoryBusy, Unit: "%", Meaning: "use of the busiest part of the memory system", Metric: "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
	{Name: trace.CounterTensorBusy, Unit: "%", Meaning: "use of the tensor cores", Metric: "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
	arithmetic(trace.CounterFP32Add, "single-precision additions", "fadd"),
	arithmetic(trace.CounterFP32Mul, "single-precision multiplications", "fmul"),
	arithmetic(trace.CounterFP32FMA, "single-precision fused multiply-adds", "ffma"),
	arithmetic(trace.CounterFP64Add, "double-precision additions", "dadd"),
	arithmetic(trace.CounterFP64Mul, "double-precision multiplications", "dmul"),
	arithmetic(trace.CounterFP64FMA, "double-precision fused multiply-adds", "dfma"),
	{Name: trace.CounterFP32Peak, Unit: "a cycle", Meaning: "the most single-precision fused multiply-adds that the device can do", Metric: "sm__thread_inst_executed_pipe_fma_pred_on.sum.peak_sustained"},
	{Name: trace.CounterFP64Peak, Unit: "a cycle", Meaning: "the most double-precision fused multiply-adds that the device can do", Metric: "sm__thread_inst_executed_pipe_fp64_pred_on.sum.peak_sustained"},
	{Name: trace.CounterBytesPeak, Unit: "a cycle", Meaning: "the most bytes that the device's memory can move", Metric: "dram__bytes.sum.peak_sustained"},
	{Name: trace.CounterComputeClock, Unit: "Hz", Meaning: "the clock of the compute units", Metric: "sm__cycles_elapsed.avg.per_second"},
	{Name: trace.CounterMemoryClock, Unit: "Hz", Meaning: "the clock of the device's memory", Metric: "dram__cycles_elapsed.avg.per_second"},
}

func arithmetic(name, what, opcode string) Counter {
	return Counter{Name: name, Unit: "instructions", Meaning: what + ", counted once for each thread", Metric: "smsp__sass_thread_inst_executed_op_" + opcode + "_pred_on.sum"}
}

// Presets holds the portable names that each preset stands for.
var Presets = map[string][]string{
	"roofline": {
		trace.CounterBytesRead, trace.CounterBytesWritten, trace.CounterComputeBusy, trace.CounterMemoryBusy, trace.CounterTensorBusy,
		trace.CounterFP32Add, trace.CounterFP32Mul, trace.CounterFP32FMA, trace.CounterFP64Add, trace.CounterFP64Mul, trace.CounterFP64FMA,
		trace.CounterFP32Peak, trace.CounterFP64Peak, trace.CounterBytesPeak, trace.CounterComputeClock, trace.CounterMemoryClock,
	},
	"basic":  {"instructions", trace.CounterBytesRead, trace.CounterBytesWritten, "cache_hit_rate", "occupancy", trace.CounterComputeBusy, trace.CounterMemoryBusy},
	"memory": {trace.CounterBytesRead, trace.CounterBytesWritten, "cache_hit_rate", trace.CounterMemoryBusy},
	"bound":  {"occupancy", trace.CounterComputeBusy, trace.CounterMemoryBusy},
}

// IsNative reports whether a name has the form of NVIDIA's own.
func IsNative(name string) bool { return strings.Contains(name, "__") }

// PlanCounters turns presets and names into what a plan holds. Only the device can tell whether it has a native one.
func PlanCounters(names []string) (string, error) {
	const longestName = 255
	var lines []string
	for _, given := range names {
		members := Presets[strings.ToLower(given)]
		if members == nil {
			members = []string{given}
		}
		for _, name := range members {
			line := name + " " + name + "\n"
			if at := slices.IndexFunc(Portable, func(c Counter) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
				line = Portable[at].Name + " " + Portable[at].Metric + "\n"
			} else if !IsNative(name) || len(name) > longestName {
				return "", Unknown(name, slices.Concat(Portable, []Counter{{Name: "basic"}, {Name: "memory"}, {Name: "bound"}, {Name: "roofline"}}))
			}
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		if len(lines) > spool.MostCounters {
			return "", fmt.Errorf("at most %d counters can be read at once", spool.MostCounters)
		}
	}
	return strings.Join(lines, ""), nil
}

// CheckNative refuses a native name that no device offers. What follows the first full stop says how the values of
// the device's units are combined, and is left for the device to judge.
func CheckNative(name string, offered []Counter) error {
	base, rollUp, _ := strings.Cut(name, ".")
	if rollUp != "" && slices.ContainsFunc(offered, func(c Counter) bool { return strings.HasPrefix(c.Name, base+".") }) {
		return nil
	}
	return Unknown(name, offered)
}

// Unknown is the error for a name that is none of the known ones. It suggests those that are near.
func Unknown(name string, known []Counter) error {
	const mostSuggestions, leastLikeness = 3, 0.5
	likeness := map[string]float64{}
	var near []string
	for _, c := range known {
		if l := alike(strings.ToLower(name), c.Name); l >= leastLikeness && likeness[c.Name] == 0 {
			likeness[c.Name], near = l, append(near, c.Name)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	advice := `"tracedeck counters" lists them`
	if near != nil {
		advice = "did you mean " + units.Either(near[:min(len(near), mostSuggestions)]) + "? " + advice
	}
	return fmt.Errorf("there is no counter %.80q; %s", name, advice)
}

// alike is the share of two names' pairs of letters that they have in common.
func alike(a, b string) float64 {
	shared := func(a, b string) (n int) {
		for i := range len(a) - 1 {
			if strings.Contains(b, a[i:i+2]) {
				n++
			}
		}
		return n
	}
	return float64(shared(a, b)+shared(b, a)) / float64(max(1, len(a)+len(b)-2))
}
