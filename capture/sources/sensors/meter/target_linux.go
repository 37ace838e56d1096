package meter

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"tracedeck/capture/trace/sensor"
)

// targetReader sums the target and its descendants.
type targetReader struct {
	pid     int
	started uint64
	// launcherName is the name that the process has until it becomes the program. Its memory until then is ours.
	launcherName string
	members      []int
	// sharedBytes is what the members' resident sizes count more than once, as last measured.
	sharedBytes float64
	remeasureAt time.Time
}

type usage struct {
	members                           []int
	resident, largest, seconds        float64
	read, written, fromDisk, toDisk   float64
	lostMember, lacksIO, beforeLaunch bool
}

func openTarget(config Config) Reader {
	proc, err := procfs.NewProc(config.PID)
	if err != nil {
		return nil
	}
	stat, err := proc.Stat()
	if err != nil {
		return nil
	}
	t := &targetReader{pid: config.PID, started: stat.Starttime}
	if config.Launched {
		t.launcherName = stat.Comm
	}
	return t
}

func (t *targetReader) Read() (readings []Reading, _ error) {
	var u usage
	t.add(&u, t.pid)
	// What a process has used passes to its parent when it is waited for, or is lost, so totals do not hold across that.
	hasEnded := func(pid int) bool { return !slices.Contains(u.members, pid) }
	whole := !u.lostMember && !slices.ContainsFunc(t.members, hasEnded)
	t.members = u.members
	if u.members == nil {
		return nil, nil
	}
	if !u.beforeLaunch && u.resident > 0 {
		readings = append(readings, Reading{sensorOf(sensor.Program, sensor.MemoryUsed, sensor.Bytes), Level, t.memoryUsed(&u)})
	}
	if whole {
		readings = append(readings, Reading{sensorOf(sensor.Program, "CPU use", sensor.Percent), Rate, 100 * u.seconds})
	}
	if whole && !u.lacksIO {
		readings = append(readings,
			Reading{sensorOf(sensor.Program, "read", sensor.BytesPerSecond), Rate, u.read},
			Reading{sensorOf(sensor.Program, "written", sensor.BytesPerSecond), Rate, u.written},
			Reading{sensorOf(sensor.Program, "read from disk", sensor.BytesPerSecond), Rate, u.fromDisk},
			Reading{sensorOf(sensor.Program, "written to disk", sensor.BytesPerSecond), Rate, u.toDisk})
	}
	return readings, nil
}

func (t *targetReader) add(u *usage, pid int) {
	const ticksPerSecond = 100
	var stat procfs.ProcStat
	proc, err := procfs.NewProc(pid)
	if err == nil {
		stat, err = proc.Stat()
	}
	if err != nil || pid == t.pid && stat.Starttime != t.started {
		u.lostMember = true
		return
	}
	u.members = append(u.members, pid)
	if pid == t.pid && stat.Comm == t.launcherName {
		u.beforeLaunch = true
	}
	bytes := float64(resident(pid, stat))
	u.resident += bytes
	u.largest = max(u.largest, bytes)
	u.seconds += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
	io, err := proc.IO()
	u.lacksIO = u.lacksIO || err != nil
	u.read += float64(io.RChar)
	u.written += float64(io.WChar)
	u.fromDisk += float64(io.ReadBytes)
	u.toDisk += float64(io.WriteBytes)
	for _, child := range children(pid) {
		t.add(u, child)
	}
}

// memoryUsed counts once the pages that processes share, as forked workers do. Finding those walks the program's page
// tables, so it is done for at most a hundredth of the time.
func (t *targetReader) memoryUsed(u *usage) float64 {
	if len(u.members) == 1 {
		return u.resident
	}
	if start := time.Now(); start.After(t.remeasureAt) {
		t.sharedBytes = 0
		for _, pid := range u.members {
			t.sharedBytes += sharedBytes(pid)
		}
		t.remeasureAt = start.Add(100 * time.Since(start))
	}
	return max(u.largest, u.resident-t.sharedBytes)
}

// sharedBytes is the part of a process's resident size that is other processes' share of its pages.
func sharedBytes(pid int) float64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	sizes, _ := proc.ProcSMapsRollup() // one that has ended shares nothing
	return float64(sizes.Rss - sizes.Pss)
}

// resident asks the other threads once the first has ended, since the process then shows no memory.
func resident(pid int, stat procfs.ProcStat) int {
	if stat.State != "Z" {
		return stat.ResidentMemory()
	}
	threads, _ := procfs.AllThreads(pid) // a process that has ended has none
	for _, thread := range threads {
		if stat, err := thread.Stat(); err == nil && stat.RSS > 0 {
			return stat.ResidentMemory()
		}
	}
	return 0
}

func children(pid int) (pids []int) {
	tasks := filepath.Join(procfs.DefaultMountPoint, strconv.Itoa(pid), "task")
	threads, _ := os.ReadDir(tasks) // a process that has ended has none
	for _, thread := range threads {
		for word := range strings.FieldsSeq(text(tasks, thread.Name(), "children")) {
			if child, err := strconv.Atoi(word); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

func (*targetReader) Close() {}
