package check

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The counters of a simulated dispatch, in the order in which they are shown.
const (
	instructions = iota
	globalLoads
	globalStores
	globalBytes
	localLoads
	localStores
	barriers
	atomics
)

var counterNames = [...]string{
	"instructions", "global_loads", "global_stores", "global_bytes", "local_loads", "local_stores", "barriers", "atomics",
}

type counts [len(counterNames)]int64

// launch is an entry of the list that the agent keeps beside a log.
type launch struct {
	launchKey
	// offset is the size that the log had before it ran.
	offset int64
	counts *counts // nil if it did not run to its end at once
}

// launchKey finds a launch's dispatch. The index is -1 for one that the trigger left out.
type launchKey struct {
	pid, index int64
	kernel     string
}

func readLaunches(list string) (launches []launch) {
	var latest *launch
	for line := range strings.Lines(list) {
		var l launch
		_, err := fmt.Sscanf(line, "launch %d %d %d %s\n", &l.pid, &l.index, &l.offset, &l.kernel)
		number, operation, isCount := strings.Cut(strings.TrimSpace(line), " - ")
		switch {
		case err == nil:
			launches = append(launches, l)
			latest = &launches[len(launches)-1]
		case latest == nil:
		case strings.HasPrefix(line, "Instructions executed"):
			latest.counts = new(counts) // of several, the last is the launch's own
		case isCount && latest.counts != nil:
			latest.counts.add(operation, digits(number))
		}
	}
	return launches
}

// digits reads a number that is grouped in any locale's way.
func digits(text string) (n int64) {
	for _, char := range text {
		if char >= '0' && char <= '9' {
			n = 10*n + int64(char-'0')
		}
	}
	return n
}

var (
	access       = regexp.MustCompile(`^(load|store) (\w+) \((.*) bytes\)$`)
	vectorAccess = regexp.MustCompile(`^call _Z\d+v(load|store)(?:a?_half)?(\d*).*PU3AS(\d)K?(\w+)\(\)$`)
	barrierCall  = regexp.MustCompile(`^call _Z\d+(work_group_)?barrier`)
	atomicCall   = regexp.MustCompile(`^call _Z\d+atom(ic)?_`)
	// These are keyed as the names of built-in functions spell them.
	spaceNames   = map[string]string{"1": "global", "2": "constant", "3": "local"}
	elementBytes = map[string]int64{"c": 1, "h": 1, "s": 2, "t": 2, "Dh": 2, "i": 4, "j": 4, "f": 4, "l": 8, "m": 8, "d": 8}
)

// add leaves out the traffic to private variables, which a real device keeps in registers.
func (c *counts) add(operation string, n int64) {
	var verb, space string
	var bytes int64
	if found := access.FindStringSubmatch(operation); found != nil {
		verb, space, bytes = found[1], found[2], digits(found[3])
	} else if found := vectorAccess.FindStringSubmatch(operation); found != nil {
		lanes, _ := strconv.ParseInt(found[2], 10, 64) // none is one
		verb, space, bytes = found[1], spaceNames[found[3]], n*max(1, lanes)*elementBytes[found[4]]
	}
	switch {
	case space == "private", operation == "alloca":
		return
	case space == "local" && verb == "load":
		c[localLoads] += n
	case space == "local":
		c[localStores] += n
	case space != "" && verb == "load":
		c[globalLoads] += n
		c[globalBytes] += bytes
	case space != "":
		c[globalStores] += n
		c[globalBytes] += bytes
	case barrierCall.MatchString(operation):
		c[barriers] += n
	case atomicCall.MatchString(operation):
		c[atomics] += n
	}
	c[instructions] += n
}
