package widgets

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

// dispatcher returns the way to the UI thread of the current application. Work holds on to it, so a result that
// outlives one test's application cannot reach the next test's.
func dispatcher() func(func()) {
	driver := fyne.CurrentApp().Driver()
	return func(fn func()) {
		if !loopEnded.Load() {
			driver.DoFromGoroutine(fn, false)
		}
	}
}

var loopEnded atomic.Bool

// LoopEnded drops all that is dispatched from now on. Once Fyne's event loop has ended there is no UI thread, and
// Fyne would run each function on the goroutine that dispatches it.
func LoopEnded() { loopEnded.Store(true) }

// After calls fn on the UI thread once the delay has passed.
func After(delay time.Duration, fn func()) *time.Timer {
	dispatch := dispatcher()
	return time.AfterFunc(delay, func() { dispatch(fn) })
}

// Every calls fn on the UI thread until stop is called. The wait starts when fn returns, so calls never pile up.
func Every(interval time.Duration, fn func()) (stop func()) {
	var stopped bool
	var tick func()
	tick = func() {
		if !stopped {
			fn()
			After(interval, tick)
		}
	}
	After(interval, tick)
	return func() { stopped = true }
}

// Coalesce returns a function that any goroutine may call at any rate. It has fn run on the UI thread, with at most
// one call waiting.
func Coalesce(fn func()) func() {
	var waiting atomic.Bool
	dispatch := dispatcher()
	return func() {
		if !waiting.Swap(true) {
			dispatch(func() {
				waiting.Store(false)
				fn()
			})
		}
	}
}

// Relay returns a function that any goroutine may call to have fn run on the UI thread, once for each call.
func Relay[T any](fn func(T)) func(T) {
	dispatch := dispatcher()
	return func(value T) { dispatch(func() { fn(value) }) }
}

// Go runs work in the background and hands its result to done on the UI thread.
func Go[T any](work func() (T, error), done func(T, error)) {
	dispatch := dispatcher()
	go func() {
		result, err := work()
		dispatch(func() { done(result, err) })
	}()
}

// Latest runs background requests of which only the newest matters, such as a sort, a filter or a search. One runs
// at a time; a newer request cancels it and replaces any that waits. The zero value is ready to use.
type Latest[T any] struct {
	cancel context.CancelFunc // of the running request
	next   func()
}

// Run requests work, and hands its result to done on the UI thread unless a newer request or Cancel came first.
func (l *Latest[T]) Run(work func(context.Context) (T, error), done func(T, error)) {
	if l.cancel != nil {
		l.cancel()
		l.next = func() { l.Run(work, done) }
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	Go(func() (T, error) { return work(ctx) }, func(result T, err error) {
		wanted, next := ctx.Err() == nil, l.next
		cancel()
		l.cancel, l.next = nil, nil
		if next != nil {
			next()
		} else if wanted {
			done(result, err)
		}
	})
}

// Cancel drops the running and the waiting request.
func (l *Latest[T]) Cancel() {
	l.next = nil
	if l.cancel != nil {
		l.cancel()
	}
}

// Busy reports whether a request is running.
func (l *Latest[T]) Busy() bool { return l.cancel != nil }

// Progress shows that work is going on: a bar, what is being done, and a button to cancel it.
type Progress struct {
	// Object is what to put in a container.
	Object fyne.CanvasObject
	// Report moves the bar to a share between 0 and 1. Any goroutine may call it, at any rate.
	Report func(share float64)
}

// NewProgress returns a display that shows only activity until Report is first called. Without cancel it has no button.
func NewProgress(text string, cancel func()) Progress {
	bar, busy := widget.NewProgressBar(), NewSpinner()
	bar.Hide()
	row := Columns(theme.Padding, 1, container.NewCenter(busy), NewLabel(text, theme.Plain).Truncated())
	if cancel != nil {
		row.Add(NewButton("Cancel", nil, cancel))
	}
	var bits atomic.Uint64
	update := Coalesce(func() {
		SetVisible(bar, true)
		bar.SetValue(math.Float64frombits(bits.Load()))
	})
	return Progress{Column(theme.Padding, row, bar), func(share float64) {
		bits.Store(math.Float64bits(share))
		update()
	}}
}

// RunWithProgress runs work in the background. If it takes more than a moment, a dialog shows its progress and lets
// the user cancel it. Done always gets the result; after a cancellation the error is whatever work made of it.
func RunWithProgress[T any](
	window fyne.Window, title string, work func(ctx context.Context, report func(share float64)) (T, error), done func(T, error),
) {
	ctx, cancel := context.WithCancel(context.Background())
	progress := NewProgress("Working…", nil)
	var dialog *Dialog
	After(250*time.Millisecond, func() {
		if ctx.Err() == nil {
			dialog = ShowDialog(window, title, "Cancel", fyne.NewSize(messageWidth, 170), progress.Object)
			dialog.OnClosed = cancel
		}
	})
	Go(func() (T, error) { return work(ctx, progress.Report) }, func(result T, err error) {
		cancel()
		if dialog != nil {
			dialog.Close()
		}
		done(result, err)
	})
}
