package spool

import "strconv"

// A process has one pid here, whoever looks.

func ownPIDSpace() uint32          { return 0 }
func outerThread(_, inner int) int { return inner }
func beaconNames(pid int) []string { return []string{strconv.Itoa(pid)} }

func beaconOwner(name string) int {
	pid, _ := strconv.Atoi(name)
	return pid
}
