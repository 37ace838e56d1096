package meter

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace/sensor"
)

// targetReader sums the target and its descendants. It asks the processes themselves, since their performance counters
// are named after programs and change places when one ends. An open handle keeps the totals of one that has ended.
type targetReader struct {
	pid      int
	members  map[int]windows.Handle
	searched time.Time
}

func openTarget(config Config) Reader {
	if config.PID == 0 {
		return nil
	}
	return &targetReader{pid: config.PID, members: map[int]windows.Handle{}}
}

// search reports whether there is a new member. Listing processes is dear, so it does that once a second.
func (t *targetReader) search() (grown bool) {
	if time.Since(t.searched) < time.Second {
		return false
	}
	t.searched = time.Now()
	for _, pid := range program.Family(t.pid) {
		if t.members[pid] != 0 {
			continue
		}
		if process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid)); err == nil {
			t.members[pid] = process
			grown = grown || pid != t.pid
		}
	}
	return grown
}

func (t *targetReader) Read() (readings []Reading, _ error) {
	// A new member brings what it has used so far, which would be a spike.
	grown := t.search()
	var resident, seconds, read, written float64
	for _, process := range t.members {
		var times struct{ _, _, kernel, user int64 } // in units of 100 ns
		var io windows.IO_COUNTERS
		var memory struct {
			_          [4]uint64
			workingSet uint64
			_          [6]uint64
		}
		if !ask(process, windows.ProcessTimes, &times) || !ask(process, windows.ProcessIoCounters, &io) {
			return nil, nil
		}
		seconds += float64(times.kernel+times.user) / 1e7
		read += float64(io.ReadTransferCount)
		written += float64(io.WriteTransferCount)
		state, _ := windows.WaitForSingleObject(process, 0)
		if state != windows.WAIT_OBJECT_0 && ask(process, windows.ProcessVmCounters, &memory) {
			resident += float64(memory.workingSet)
		}
	}
	if resident > 0 {
		readings = append(readings, Reading{sensorOf(sensor.Program, sensor.MemoryUsed, sensor.Bytes), Level, resident})
	}
	if resident > 0 && !grown {
		readings = append(readings, Reading{sensorOf(sensor.Program, "CPU use", sensor.Percent), Rate, 100 * seconds},
			Reading{sensorOf(sensor.Program, "read", sensor.BytesPerSecond), Rate, read},
			Reading{sensorOf(sensor.Program, "written", sensor.BytesPerSecond), Rate, written})
	}
	return readings, nil
}

func ask[T any](process windows.Handle, class int32, answer *T) bool {
	return windows.NtQueryInformationProcess(process, class, unsafe.Pointer(answer), uint32(unsafe.Sizeof(*answer)), nil) == nil
}

func (t *targetReader) Close() {
	for _, process := range t.members {
		windows.Close(process)
	}
}
