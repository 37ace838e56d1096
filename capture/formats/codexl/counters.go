// Package codexl reads the application traces (.atp) and counter tables of AMD's CodeXL and Radeon Compute Profiler,
// and writes the counter table, which many course scripts and spreadsheets expect.
package codexl

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/sheet"
	"tracedeck/capture/trace"
)

// msScale turns milliseconds into nanoseconds.
const msScale = 6

func findHeader(s *ingest.Source) *sheet.Header {
	return sheet.Find(s.Head(), func(h *sheet.Header) bool { return h.Has("Method") && h.Has("ExecutionOrder", "GlobalWorkSize") })
}

// DetectCounters reports whether a file is a counter table.
func DetectCounters(s *ingest.Source) bool { return findHeader(s) != nil }

// describe stores what the header lines of either kind of file say about the program.
func describe(b *ingest.Builder, p *trace.Process, setting func(string) string) {
	program := setting("Application")
	p.Name = program[strings.LastIndexAny(program, `/\`)+1:]
	b.SetMeta(trace.MetaCommand, strings.TrimSpace(program+" "+setting("ApplicationArgs")))
	b.SetMeta(trace.MetaDirectory, setting("WorkingDirectory"))
}

// unescape undoes the HTML entities that keep a name in one piece.
func unescape(name string) string {
	return html.UnescapeString(strings.ReplaceAll(name, "&nbsp;", " "))
}

// A Method ends with its device: "saxpy__k1_Ellesmere1" under OpenCL, "saxpy_gfx803" under HSA.
var (
	openCLMethod = regexp.MustCompile(`(?s)^(.+)__k\d+_(.+)$`)
	hsaMethod    = regexp.MustCompile(`(?s)^(.+)_(gfx[0-9a-f]+)$`)
)

func splitMethod(method, api string) (kernel, device string) {
	pattern := openCLMethod
	if api == "hsa" {
		pattern = hsaMethod
	}
	if parts := pattern.FindStringSubmatch(method); parts != nil {
		return unescape(parts[1]), parts[2]
	}
	return unescape(method), ""
}

// parseSize reads "{ 1024 1 1}", "{1024; 1; 1}" or "{1024,1}". A size that was left to the driver is NULL.
func parseSize(b *ingest.Builder, text string) (size trace.Str, ok bool) {
	var sizes []int64
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("{},; \u00a0", r) }) {
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil || len(sizes) == 3 {
			return 0, word == "NULL"
		}
		sizes = append(sizes, max(n, 1)) // a dimension that is not used may be 0
	}
	return b.Size(ingest.Dimensions(sizes...)), true
}

// table reads a counter table, under the names that its columns had in any release.
type table struct {
	b       *ingest.Builder
	process trace.ID
	api     string
	clockNS int64

	method, order, duration, global, local sheet.Column
	lds, vgprs, sgprs, bytes, kilobytes    sheet.Column
}

// ImportCounters reads a counter table. It has durations but no times, so its commands are laid end to end.
func ImportCounters(b *ingest.Builder, s *ingest.Source) error {
	h, p := findHeader(s), b.Process(s.Path, trace.Null)
	if h == nil {
		return fmt.Errorf("%s changed while it was read", s.Path)
	}
	describe(b, p, h.Setting)
	t := &table{
		b: b, process: p.ID, api: strings.ToLower(h.Setting("API")),
		method: h.FreeText(h.Required("Method")), order: h.Column("ExecutionOrder"), duration: h.Column("Time", "Time (ms)", "KernelTime"),
		global: h.Column("GlobalWorkSize"), local: h.Column("WorkGroupSize", "GroupWorkSize"),
		lds: h.Column("LocalMemSize", "LocalMem"), vgprs: h.Column("VGPRs", "GPRs", "GPR"), sgprs: h.Column("SGPRs"),
		bytes: h.Column("MemTransferSize"), kilobytes: h.Column("DataTransferSize"),
	}
	h.Column("ThreadID", "CallIndex")
	err := b.Stream(s, func(text io.Reader) error { return h.Rows(b, text, t.add) })
	switch {
	case t.duration == sheet.Missing:
		b.Writer.Notice(filepath.Base(s.Path) + " has no column Time, so its dispatches have no durations.")
	case t.clockNS > 0:
		b.Writer.Notice(filepath.Base(s.Path) + " gives how long each dispatch took but not when it ran. They are laid end to end, " +
			"so their starts, the wall time and the device's idle time are no measurements.")
	}
	return err
}

// add reads a row. Early releases list transfers too, which have a size in place of a launch's.
func (t *table) add(row *sheet.Row) {
	name, device := splitMethod(row.Text(t.method), t.api)
	queue := t.b.Queue(trace.Queue{Process: t.process, API: t.api, Device: strings.Clone(device), Name: "Dispatches"})
	if row.Absent(t.global) && (!row.Absent(t.bytes) || !row.Absent(t.kilobytes)) {
		t.transfer(row, queue, name)
		return
	}
	d := ingest.Kernel()
	d.Process, d.Queue, d.API, d.Name = t.process, queue.ID, t.b.Str(t.api), t.b.Str(name)
	d.GlobalSize, d.LocalSize = t.size(row, t.global), t.size(row, t.local)
	d.StartNS, d.EndNS = t.times(row)
	t.b.Describe(&d, ingest.Needs{
		Registers: row.Int(t.vgprs), ScalarRegisters: row.Int(t.sgprs), LocalBytes: row.Int(t.lds), PrivateBytes: trace.Null,
	})
	id := t.b.AddDispatch(&d, row.Int(t.order))
	row.Others(func(counter string, value float64) { t.b.AddCounter(id, counter, value) })
}

func (t *table) transfer(row *sheet.Row, queue *trace.Queue, name string) {
	x := ingest.Transfer(queue, t.b.Str(t.api), cmp.Or(ingest.TransferKind(name), trace.KindCopy))
	x.Name, x.Bytes = t.b.Str(name), row.Int(t.bytes)
	if kilobytes := row.Float(t.kilobytes); kilobytes >= 0 {
		x.Bytes = int64(kilobytes * 1024)
	}
	x.StartNS, x.EndNS = t.times(row)
	t.b.AddTransfer(&x)
}

func (t *table) size(row *sheet.Row, c sheet.Column) trace.Str {
	size, ok := parseSize(t.b, row.Text(c))
	if !ok && !row.Absent(c) {
		row.Fail(c, "which is no size like {256 1 1}")
	}
	return size
}

// times places a row after the one before.
func (t *table) times(row *sheet.Row) (startNS, endNS int64) {
	ns := row.Scaled(t.duration, msScale)
	if ns < 0 && ns != trace.Null {
		row.Fail(t.duration, "which is no duration")
	}
	startNS, endNS = t.clockNS, t.b.Offset(ns, t.clockNS)
	if endNS < startNS {
		return trace.Null, trace.Null
	}
	t.clockNS = endNS
	return startNS, endNS
}
