package formats

import (
	"context"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
)

// Import reads other tools' files, and the known files within folders, into one capture. The capture appears, or
// replaces a file of its name, only when it is whole. Progress may be nil. The analysis is told of the known APIs.
func Import(ctx context.Context, inputs []string, output string, progress func(share float64), known ...api.Calls) error {
	files, err := Find(inputs)
	if err != nil {
		return err
	}
	if err := RefuseOverwrite(output, files.Paths()...); err != nil {
		return err
	}
	w, err := trace.Create(output)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := files.Read(ctx, w, progress); err != nil {
		return err
	}
	if err := analysis.Annotate(w, known...); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err = w.Publish(output, true)
	orIgnore(progress)(1)
	return err
}

// Read adds the files' events to a capture that has none yet.
func (f Files) Read(ctx context.Context, w *trace.Writer, progress func(share float64)) error {
	var totalBytes int64
	for _, file := range f {
		for _, remark := range file.remarks {
			w.Notice(remark)
		}
		if !file.repeats {
			totalBytes += file.Size
		}
	}
	b := ingest.New(ctx, w, totalBytes, orIgnore(progress))
	defer b.Close()
	var names []string
	for i, importer := range Importers {
		var sources []*ingest.Source
		for _, file := range f {
			if file.importer == i && !file.repeats {
				sources = append(sources, file.Source)
			}
		}
		if sources == nil {
			continue
		}
		if err := importer.read(b, sources); err != nil {
			return err
		}
		names = append(names, importer.Name)
	}
	w.SetMeta(trace.MetaImportedAs, strings.Join(names, ", "))
	if b.Events() == 0 && !hasSamples(w) {
		b.SetMeta(trace.MetaEmptyReason, "The imported file holds no events. Check that the tool which wrote it was told to trace kernels.")
	}
	return b.Finish()
}

// hasSamples reports whether an importer has written a CPU profile, which goes past the builder.
func hasSamples(w *trace.Writer) bool {
	t, err := w.View()
	if err != nil {
		return false // the writer's error sticks
	}
	functions, _ := trace.Functions.All(t)
	return len(functions) > 0
}
