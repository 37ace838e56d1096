package recorder

import (
	"testing"

	"pgregory.net/rapid"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

func TestHostClockStaysCloseAndNeverStepsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const originNS, originTicks = 5_000_000_000, 77_000_000_000_000
		ticksPerNS := rapid.Float64Range(1, 5).Draw(t, "rate")
		ticksAt := func(ns int64) uint64 { return originTicks + uint64(float64(ns)*ticksPerNS) }
		reading := func(ns int64) spool.Reading {
			return spool.Reading{Ticks: ticksAt(ns), NS: originNS + ns + rapid.Int64Range(-30, 30).Draw(t, "error")}
		}
		clock, first := hostClock{OriginNS: originNS}, reading(0)
		var now, last int64
		// Some gaps are those of a recorder that was stopped for an hour.
		for _, gap := range rapid.SliceOfN(rapid.SampledFrom([]int64{1e6, 25e6, 1e9, 3600e9}), 1, 40).Draw(t, "gaps") {
			clock.calibrate(first, reading(now+gap))
			for _, ns := range []int64{now + 1000, now + gap/2, now + gap} {
				got := clock.ns(ticksAt(ns))
				if got < last || got < ns-2000 || got > ns+2000 {
					t.Fatalf("%d ns read as %d, after %d", ns, got, last)
				}
				last = got
			}
			now += gap
		}
	})
}

func TestDeviceTimesFollowDriftAndKeepTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		epoch := rapid.Int64Range(1, 1<<61).Draw(t, "epoch")
		drift := rapid.Float64Range(-100e-6, 100e-6).Draw(t, "drift")
		onDevice := func(ns int64) int64 { return epoch + ns + int64(float64(ns)*drift) }
		delay := rapid.Int64Range(1000, 20_000)
		var clock deviceClock
		var called int64
		for range 50 {
			called += rapid.Int64Range(100_000, 1e9).Draw(t, "pause")
			queued := called + delay.Draw(t, "to queue")
			started := queued + delay.Draw(t, "to start")
			ended := started + delay.Draw(t, "duration")
			seen := ended + delay.Draw(t, "to see")
			done := spool.Completion{Queued: onDevice(queued), Started: onDevice(started), Ended: onDevice(ended)}
			got := clock.place(&done, called, seen, 0)
			if got.queued < called || got.ended > seen || got.ended-got.started != done.Ended-done.Started || got.submitted != trace.Null {
				t.Fatalf("called at %d and seen at %d, placed at %+v", called, seen, got)
			}
		}
	})
}

func TestDeviceOnTheHostsClockIsNotShifted(t *testing.T) {
	var clock deviceClock
	got := clock.place(&spool.Completion{Queued: 1150, Submitted: 1160, Started: 1200, Ended: 1300}, 100, 400, -1000)
	if want := (times{150, 160, 200, 300}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := clock.place(&spool.Completion{Started: 1500, Ended: 1400}, 100, 900, -1000); got != noTimes {
		t.Errorf("a command that ends before it starts was given %+v", got)
	}
}
