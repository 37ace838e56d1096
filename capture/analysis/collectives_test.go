package analysis

import "testing"

func TestCollectivesAreKnownByName(t *testing.T) {
	for name, want := range map[string]bool{
		"ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)": true,
		"_Z42ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_tP11ncclDevComm":              true,
		"void rccl_main_kernel<false>(ncclDevComm*)":                                true,
		"void vllm::cross_device_reduce_1stage<half, 8>(RankData*)":                 true,
		"void (anonymous namespace)::one_shot_all_reduce_kernel<float, 16>(float*)": true,
		"pack(ncclComm*, float*)":                                                   false,
		"funcclamp":                                                                 false,
		"block_all_reduce":                                                          false,
	} {
		if isCollective(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
