package memory

import (
	"cmp"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// readPlaces returns what to add to the names of each process's heaps: its devices and its host, where processes differ
// in those. Each numbers the devices that it sees from 0, so one name may stand for the memory of several cards.
func readPlaces(t *trace.Trace, items []*Item) (map[trace.ID]string, error) {
	processes, processErr := trace.Processes.All(t)
	queues, queueErr := trace.Queues.All(t)
	hosts, devices := map[trace.ID]string{}, map[trace.ID][]string{}
	for _, p := range processes {
		hosts[p.ID] = p.Host
	}
	for _, q := range queues {
		devices[q.Process] = append(devices[q.Process], q.DeviceID)
	}
	cards := map[trace.ID]string{}
	for _, it := range items {
		if _, known := cards[it.Process]; !known {
			ids := slices.Compact(slices.Sorted(slices.Values(devices[it.Process])))
			cards[it.Process] = strings.TrimSpace(strings.Join(ids, " "))
		}
	}
	var firstCards, firstHost string
	var manyCards, manyHosts bool
	for process, own := range cards {
		firstCards, firstHost = cmp.Or(firstCards, own), cmp.Or(firstHost, hosts[process])
		manyCards = manyCards || own != "" && own != firstCards
		manyHosts = manyHosts || hosts[process] != "" && hosts[process] != firstHost
	}
	places := map[trace.ID]string{}
	for process, own := range cards {
		if manyCards && own != "" {
			places[process] = " (" + own + ")"
		}
		if manyHosts && hosts[process] != "" {
			places[process] += " on " + hosts[process]
		}
	}
	return places, cmp.Or(processErr, queueErr)
}
