package lanes

import "tracedeck/capture/analysis/memory"

// memoryLanes gives each process a lane of the bytes that it has in use.
func memoryLanes(b *builder) error {
	m, err := memory.Load(b.Trace)
	if err != nil {
		return err
	}
	for process, use := range m.ByProcess() {
		lane := b.Series(Process(process), "Allocated", "B")
		for i, ns := range use.Times {
			lane.Set(ns, float64(use.Levels[i]))
		}
	}
	return nil
}
