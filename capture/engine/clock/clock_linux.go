package clock

import "golang.org/x/sys/unix"

// discipline reads what a time service such as chrony has told the kernel: the greatest error of the time of day,
// and the correction to the oscillator's rate.
func discipline() (errorNS, driftPPB int64, kept bool) {
	const nominalTickUS, scaledPerPPM = 10_000, 1 << 16
	var state unix.Timex // with no modes set, it is only read
	if result, err := unix.Adjtimex(&state); err != nil || result == unix.TIME_ERROR {
		return 0, 0, false
	}
	driftPPB = state.Freq*1000/scaledPerPPM + (state.Tick-nominalTickUS)*1e9/nominalTickUS
	return state.Maxerror * 1000, max(driftPPB, -driftPPB), true
}
