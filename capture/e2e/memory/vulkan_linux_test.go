package memory_test

import (
	"fmt"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	vulkanSource = "testdata/memory/vulkan.c"
	harness      = 12 * kib // the bytes of the buffer that the Vulkan program has throughout
)

func recordVulkan(t *testing.T, u *testkit.User, flags []string, args ...string) *trace.Trace {
	u.Setenv("VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")
	program := testkit.Compile(t, vulkanSource, append(flags, "-Ibuild/vulkan-shaders", "-lvulkan")...)
	capture, _ := record(u, "", append([]string{program}, args...))
	return capture
}

func TestVulkanPattern(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	capture := recordVulkan(t, u, nil)
	expectTotals(t, capture, 12*mib+harness, 300*kib, 0)
	tracetest.Expect(t, capture, "SELECT name, kind, heap, bytes, parent_id, parent_offset, used FROM allocations WHERE name IS NOT NULL ORDER BY id",
		`first|buffer|device heap 0|2097152|6|0|NULL
second|buffer|device heap 0|2097152|6|1048576|NULL
loose|buffer|NULL|NULL|NULL|NULL|NULL
pool|device_memory|device heap 0|8388608|NULL|NULL|1
spare|device_memory|device heap 0|4194304|NULL|NULL|0
picture|image|device heap 0|1048576|6|4194304|NULL`)
	tracetest.Expect(t, capture, "SELECT map_offset, bytes FROM memory_maps ORDER BY start_ns", "0|12288\n1024|306176")
	tracetest.Expect(t, capture, rules, "memory_leak|warning|1\nmemory_unused|info|1\nmemory_unused|warning|1")
	expectText(t, u.Run("report", capture.Path(), "--view", "leaks"), "300 KiB leaked", fmt.Sprintf("vulkan.c:%d\n", lineOfLeak(t, vulkanSource)))
}

func TestVulkanKilledUnderTheSanitizer(t *testing.T) {
	t.Parallel()
	capture := recordVulkan(t, sanitized(t, "address"), []string{"-fsanitize=address,undefined"}, "kill")
	expectTotals(t, capture, 12*mib+harness, 0, 300*kib+harness)
	tracetest.Expect(t, capture, "SELECT signal FROM processes", "9")
}
