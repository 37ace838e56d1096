package cuda_test

import (
	"testing"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/trace/tracetest"
)

func TestWhatItsCallsMean(t *testing.T) {
	const us = analysistest.US
	capture := analysistest.Build(t, func(p *analysistest.Program) {
		p.Use(cuda.Calls, analysistest.Functions{Launch: "cuLaunchKernel", Wait: "cudaDeviceSynchronize"})
		p.Call("cudaMalloc", us, 2, "")
		p.Call("cudaEventQuery", us, 600, "")
		p.Call("cudaThreadExit", us, 0, "")
		p.Local = "16x1x1"
		for range 11 {
			p.Launch("k", 100*us)
			p.Finish()
		}
	})
	tracetest.Expect(t, capture, "SELECT message FROM findings ORDER BY rule", `cudaThreadExit has been deprecated since CUDA 4.0.
cudaMalloc failed once with error 2.
The host waited for the device 10 times, only to launch again.
k has a block size of 16x1x1, which leaves 50.0% of the device's lanes empty.`)
}
