package analysistest

import "tracedeck/capture/trace"

// Counted returns the filler of a made-up capture on a device of 1 TB/s, 20 TFLOP/s in single precision and 1 TFLOP/s
// in double. Each kernel runs twice for 1 ms, with half and then one and a half times its mean counts. Traffic scales
// the bytes of "stream".
func Counted(traffic float64) func(*trace.Writer) {
	return func(w *trace.Writer) {
		const ms = 1_000_000
		var index int64
		launch := func(name string, counts map[string]float64) {
			for _, scale := range []float64{0.5, 1.5} {
				id := trace.Dispatches.Add(w, &trace.Dispatch{
					Index: index, Name: w.Str(name), Kind: trace.KindKernel, StartNS: 2 * index * ms, EndNS: (2*index + 1) * ms,
					Status: trace.StatusDone, Timing: trace.TimingReplayed,
				})
				index++
				add := func(name string, value float64) {
					trace.Counters.Add(w, &trace.Counter{Dispatch: id, Name: w.Str(name), Value: value})
				}
				for _, counter := range []string{
					trace.CounterBytesRead, trace.CounterBytesWritten, trace.CounterTensorBusy, trace.CounterFP32Add, trace.CounterFP32Mul,
					trace.CounterFP32FMA, trace.CounterFP64Add, trace.CounterFP64Mul, trace.CounterFP64FMA,
				} {
					add(counter, counts[counter]*scale)
				}
				add(trace.CounterFP32Peak, 10_000)
				add(trace.CounterFP64Peak, 500)
				add(trace.CounterComputeClock, 1e9)
				add(trace.CounterBytesPeak, 500)
				add(trace.CounterMemoryClock, 2e9)
			}
		}
		launch("stream", map[string]float64{
			trace.CounterBytesRead: 6e8 * traffic, trace.CounterBytesWritten: 2e8 * traffic, trace.CounterFP32FMA: 1e8,
		})
		launch("solve", map[string]float64{
			trace.CounterBytesRead: 1e7, trace.CounterFP32Add: 1e9, trace.CounterFP64Mul: 1e8, trace.CounterFP64FMA: 2e8,
		})
		launch("cached", map[string]float64{trace.CounterFP32Mul: 2e9})
		launch("gemm", map[string]float64{trace.CounterBytesRead: 1e8, trace.CounterTensorBusy: 70})
	}
}
