package stacks_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
	"tracedeck/capture/trace/tracetest"
)

func TestStoresShareACaptureByTurns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	paths := []string{"/bin/first", "/bin/second"}
	want := map[trace.ID][]stacks.Location{} // by the capture's id of a stack
	capture := tracetest.Build(t, func(w *trace.Writer) {
		stores := make([]stacks.Store, len(paths))
		savers := []*stacks.Saver{stacks.NewSaver(w), stacks.NewSaver(w)}
		for range 200 {
			turn := random.IntN(len(paths))
			store, saver := &stores[turn], savers[turn]
			module := store.Module(stacks.Module(paths[turn], ""))
			var stack trace.ID
			var addresses []uint64 // innermost first
			for range 1 + random.IntN(4) {
				addresses = slices.Insert(addresses, 0, random.Uint64N(3))
				stack = store.Call(stack, store.Location(stacks.Location{Module: module, Address: addresses[0]}))
			}
			saver.Save(store.Lists)
			walked := slices.Collect(store.Walk(stack))
			for i, address := range addresses {
				if walked[i].Address != address {
					t.Fatalf("%v became %v", addresses, walked)
				}
				walked[i].Module = saver.Module(module)
			}
			want[saver.Stack(stack)] = walked
		}
	})
	tracetest.Expect(t, capture, "SELECT count(*) FROM cpu_locations", "6")
	tracetest.Expect(t, capture, "SELECT count(*) FROM cpu_stacks GROUP BY parent_id, location_id HAVING count(*) > 1", "")
	p, err := profile.Load(capture)
	if err != nil {
		t.Fatal(err)
	}
	for id, locations := range want {
		var got []stacks.Location
		for _, at := range p.Stack(nil, id) {
			got = append(got, stacks.Location{Module: p.Locations[at].Module, Address: p.Locations[at].Address})
		}
		if !slices.Equal(got, locations) {
			t.Errorf("stack %d is %v, want %v", id, got, locations)
		}
	}
}
