package opencl_test

import (
	"slices"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const identities = "SELECT device_id, wave_size FROM queues ORDER BY id"

// recordOnCards puts a stand-in for a vendor's answers between the agent and two of PoCL's devices.
func recordOnCards(t *testing.T, kind string, command ...string) *trace.Trace {
	return recordOnCardsWith(t, nil, kind, command)
}

func recordOnCardsWith(t *testing.T, flags []string, kind string, command []string) *trace.Trace {
	u := testkit.NewUser(t)
	u.Setenv("TEST_CARDS="+kind, "POCL_DEVICES=pthread pthread")
	layer := testkit.Compile(t, "testdata/opencl/cards_layer.c", "-shared", "-fPIC")
	return u.Record(slices.Concat(flags, []string{"sh", "-c", `OPENCL_LAYERS=$0:$OPENCL_LAYERS exec "$@"`, layer}, command)...)
}

func TestTwinDevicesAndPartsAreToldApart(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("POCL_DEVICES=pthread pthread", "POCL_MAX_PTHREAD_COUNT=2")
	tracetest.Expect(t, recordAlike(t, u, "", compile(t, "devices")), identities, "#1|NULL\n#0|NULL")
	tracetest.Expect(t, recordAlike(t, u, "", compile(t, "devices"), "parts"), identities, "#0/#1|NULL\n#0/#0|NULL")
}

func TestCardsHaveTheirAddressesAndWaveSizes(t *testing.T) {
	for kind, want := range map[string]string{
		"khronos": "0001:3c:02.3|NULL\n0001:3b:02.3|NULL",
		"nvidia":  "0000:3c:00.0|32\n0000:3b:00.0|32",
		"amd":     "0000:bc:00.0|64\n0000:bb:00.0|64",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			tracetest.Expect(t, recordOnCards(t, kind, compile(t, "devices")), identities, want)
		})
	}
}

func TestUnsavedVariablesAreNamed(t *testing.T) {
	const told = "SELECT count(*) FROM notices WHERE message LIKE '%global variables%'"
	for kind, want := range map[string]string{"variables": "1", "khronos": "0"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			capture := recordOnCardsWith(t, []string{"--save-buffers"}, kind, puppet(t, "2 launch finish"))
			tracetest.Expect(t, capture, told, want)
		})
	}
}
