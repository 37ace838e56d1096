package cuda

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// counter is a hardware counter under a name of Tracedeck's own. Metric is NVIDIA's name for it.
type counter struct{ Name, Unit, Meaning, Metric string }

var portable = []counter{
	{
		Name: "instructions", Unit: "instructions", Meaning: "instructions executed, counted once for each warp",
		Metric: "smsp__inst_executed.sum",
	},
	{
		Name: trace.CounterBytesRead, Unit: "bytes", Meaning: "read from the device's memory",
		Metric: "dram__bytes_read.sum",
	},
	{
		Name: trace.CounterBytesWritten, Unit: "bytes", Meaning: "written to the device's memory",
		Metric: "dram__bytes_write.sum",
	},
	{
		Name: "cache_hit_rate", Unit: "%", Meaning: "accesses that the last-level cache served",
		Metric: "lts__t_sector_hit_rate.pct",
	},
	{
		Name: "occupancy", Unit: "%", Meaning: "achieved occupancy: resident warps over the most that fit",
		Metric: "sm__warps_active.avg.pct_of_peak_sustained_active",
	},
	{
		Name: trace.CounterComputeBusy, Unit: "%", Meaning: "use of the busiest part of the compute units",
		Metric: "sm__throughput.avg.pct_of_peak_sustained_elapsed",
	},
	{
		Name: trace.CounterMemoryBusy, Unit: "%", Meaning: "use of the busiest part of the memory system",
		Metric: "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
	},
	{
		Name: trace.CounterTensorBusy, Unit: "%", Meaning: "use of the tensor cores",
		Metric: "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
	},
	arithmetic(trace.CounterFP32Add, "single-precision additions", "fadd"),
	arithmetic(trace.CounterFP32Mul, "single-precision multiplications", "fmul"),
	arithmetic(trace.CounterFP32FMA, "single-precision fused multiply-adds", "ffma"),
	arithmetic(trace.CounterFP64Add, "double-precision additions", "dadd"),
	arithmetic(trace.CounterFP64Mul, "double-precision multiplications", "dmul"),
	arithmetic(trace.CounterFP64FMA, "double-precision fused multiply-adds", "dfma"),
	{
		Name: trace.CounterFP32Peak, Unit: "a cycle",
		Meaning: "the most single-precision fused multiply-adds that the device can do",
		Metric:  "sm__thread_inst_executed_pipe_fma_pred_on.sum.peak_sustained",
	},
	{
		Name: trace.CounterFP64Peak, Unit: "a cycle",
		Meaning: "the most double-precision fused multiply-adds that the device can do",
		Metric:  "sm__thread_inst_executed_pipe_fp64_pred_on.sum.peak_sustained",
	},
	{
		Name: trace.CounterBytesPeak, Unit: "a cycle", Meaning: "the most bytes that the device's memory can move",
		Metric: "dram__bytes.sum.peak_sustained",
	},
	{
		Name: trace.CounterComputeClock, Unit: "Hz", Meaning: "the clock of the compute units",
		Metric: "sm__cycles_elapsed.avg.per_second",
	},
	{
		Name: trace.CounterMemoryClock, Unit: "Hz", Meaning: "the clock of the device's memory",
		Metric: "dram__cycles_elapsed.avg.per_second",
	},
}

func arithmetic(name, what, opcode string) counter {
	return counter{
		Name: name, Unit: "instructions", Meaning: what + ", counted once for each thread",
		Metric: "smsp__sass_thread_inst_executed_op_" + opcode + "_pred_on.sum",
	}
}

// presets holds the portable names that each preset stands for.
var presets = map[string][]string{
	"roofline": {
		trace.CounterBytesRead, trace.CounterBytesWritten, trace.CounterComputeBusy,
		trace.CounterMemoryBusy, trace.CounterTensorBusy,
		trace.CounterFP32Add, trace.CounterFP32Mul, trace.CounterFP32FMA,
		trace.CounterFP64Add, trace.CounterFP64Mul, trace.CounterFP64FMA,
		trace.CounterFP32Peak, trace.CounterFP64Peak, trace.CounterBytesPeak, trace.CounterComputeClock, trace.CounterMemoryClock,
	},
	"basic": {
		"instructions", trace.CounterBytesRead, trace.CounterBytesWritten,
		"cache_hit_rate", "occupancy", trace.CounterComputeBusy, trace.CounterMemoryBusy,
	},
	"memory": {trace.CounterBytesRead, trace.CounterBytesWritten, "cache_hit_rate", trace.CounterMemoryBusy},
	"bound":  {"occupancy", trace.CounterComputeBusy, trace.CounterMemoryBusy},
}

// isNative reports whether a name has the form of NVIDIA's own.
func isNative(name string) bool { return strings.Contains(name, "__") }

func portableCounters() (all []source.Counter) {
	for _, c := range portable {
		declared := source.Counter{Name: c.Name, Unit: c.Unit, Meaning: c.Meaning}
		for _, preset := range slices.Sorted(maps.Keys(presets)) {
			if slices.Contains(presets[preset], c.Name) {
				declared.Presets = append(declared.Presets, preset)
			}
		}
		all = append(all, declared)
	}
	return all
}

func takeCounters(request *source.Request) (err error) {
	if len(request.Counters) > 0 && hasDriver() {
		request.Plan.Counters, err = PlanCounters(request.TakeCounters(), request.Known)
	}
	return err
}

// PlanCounters turns presets and names into what a plan holds. Only the device can tell whether it has a native one.
// For any other name it suggests one of those that are known.
func PlanCounters(names []string, known []source.Counter) (string, error) {
	var lines []string
	for _, given := range names {
		members := presets[strings.ToLower(given)]
		if members == nil {
			members = []string{given}
		}
		for _, name := range members {
			line := planLine(name)
			if line == "" {
				return "", source.UnknownCounter(name, known)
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

// planLine returns a counter's name and NVIDIA's, or "" for a name that cannot be a counter's.
func planLine(name string) string {
	const longestName = 255
	for _, c := range portable {
		if strings.EqualFold(c.Name, name) {
			return c.Name + " " + c.Metric + "\n"
		}
	}
	if !isNative(name) || len(name) > longestName {
		return ""
	}
	return name + " " + name + "\n"
}

// offeredCounters asks the machine's NVIDIA GPUs for theirs.
func offeredCounters(ctx context.Context, machine source.Machine) (devices []string, own []source.Counter, err error) {
	if !hasDriver() {
		return nil, nil, nil
	}
	library, err := machine.Unpack(agent.Library)
	if err != nil {
		return nil, nil, err
	}
	list, err := countersProbe.Run(ctx, library)
	if err != nil {
		return nil, nil, fmt.Errorf("CUDA: %w", err)
	}
	seen := map[string]bool{} // GPUs of one model have the same
	for line := range strings.Lines(list) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 4 {
			return nil, nil, fmt.Errorf("CUDA: %s", list)
		}
		if !seen[line] {
			seen[line] = true
			devices = append(devices, fields[0])
			own = append(own, source.Counter{Device: fields[0], Name: fields[1], Unit: fields[2], Meaning: fields[3]})
		}
	}
	return devices, own, nil
}

func checkCounters(ctx context.Context, machine source.Machine, names []string) error {
	if !slices.ContainsFunc(names, isNative) {
		return nil
	}
	_, offered, _ := offeredCounters(ctx, machine) // if the GPU cannot be asked, the capture will say why
	for _, name := range names {
		if err := CheckNative(name, offered); err != nil && isNative(name) && offered != nil {
			return err
		}
	}
	return nil
}

// CheckNative refuses a native name that no device offers. What follows the first full stop says how the values of
// the device's units are combined, and is left for the device to judge.
func CheckNative(name string, offered []source.Counter) error {
	base, rollUp, _ := strings.Cut(name, ".")
	if rollUp != "" && slices.ContainsFunc(offered, func(c source.Counter) bool { return strings.HasPrefix(c.Name, base+".") }) {
		return nil
	}
	return source.UnknownCounter(name, offered)
}
