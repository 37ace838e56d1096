package trace

import "slices"

// A draft is a block that stands in for rows which are still held in memory, so that they survive the death of this
// process. It is removed when they are stored for good: frequent checkpoints leave no small blocks behind.
type draft struct{ block, firstColumn, lastColumn int64 }

func (w *Writer) withdraw(drafts []draft) {
	for _, d := range drafts {
		w.exec("DELETE FROM blocks WHERE id = ?", d.block)
		w.exec("DELETE FROM block_columns WHERE rowid BETWEEN ? AND ?", d.firstColumn, d.lastColumn)
	}
}

// draft stores the rows that are in no draft yet.
func (b *buffer) draft(w *Writer) {
	if b.drafted == b.rows {
		return
	}
	if b.table == Calls.schema { // their arguments are gathered for the whole block
		b.dropDrafts(w)
	}
	b.drafts = append(b.drafts, b.store(w, b.drafted))
	b.drafted = b.rows
}

func (b *buffer) dropDrafts(w *Writer) {
	w.withdraw(b.drafts)
	b.drafts, b.drafted = nil, 0
}

// Window lets a recovery find the events of the last moments, which their owner holds back until it knows which to
// keep. The zero value is empty.
type Window struct{ parts []windowPart }

type windowPart struct {
	endNS  int64
	drafts []draft
}

// Add takes the rows that add gives the writer, none of them later than endNS, and no calls, into the window instead.
func (win *Window) Add(w *Writer, endNS int64, add func()) {
	own := w.buffers
	w.buffers = make([]buffer, len(own))
	for i := range own {
		w.buffers[i] = buffer{table: own[i].table, onlyDrafts: true}
	}
	add()
	w.Flush()
	var drafts []draft
	for i := range w.buffers {
		drafts = append(drafts, w.buffers[i].drafts...)
	}
	w.buffers = own
	if drafts != nil {
		win.parts = append(win.parts, windowPart{endNS, drafts})
	}
}

// Forget removes what ended before a time. All must be forgotten before the capture is read or published.
func (win *Window) Forget(w *Writer, beforeNS int64) {
	win.parts = slices.DeleteFunc(win.parts, func(part windowPart) bool {
		if part.endNS < beforeNS {
			w.withdraw(part.drafts)
		}
		return part.endNS < beforeNS
	})
}

func (w *Writer) draftAll() {
	for i := range w.buffers {
		w.buffers[i].draft(w)
	}
}
