package opencl_test

import (
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const identities = "SELECT device_id, wave_size FROM queues ORDER BY id"

// withCards puts a stand-in for a vendor's answers between the agent and PoCL.
func withCards(t *testing.T, kind string) *testkit.User {
	u := testkit.NewUser(t)
	layer := testkit.Compile(t, "testdata/opencl/cards_layer.c", "-shared", "-fPIC")
	u.Setenv("TEST_CARDS="+kind, "OPENCL_LAYERS="+layer)
	return u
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
			u := withCards(t, kind)
			u.Setenv("POCL_DEVICES=pthread pthread")
			tracetest.Expect(t, u.Record(compile(t, "devices")), identities, want)
		})
	}
}
