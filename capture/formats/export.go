package formats

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
	"tracedeck/internal/atomicfile"
)

// Options are the user's choices for an export.
type Options = emit.Options

// Export is a request to write a capture in a format.
type Export struct {
	Format Exporter
	Options
	// Progress, if not nil, is told the share that is done, from 0 to 1.
	Progress func(share float64)
	// Notice, if not nil, is told of anything that the format cannot hold.
	Notice func(text string)
}

// FindExporter returns the format with a name or, given no name, the first one that files like output have.
func FindExporter(name, output string) (Exporter, error) {
	var names []string
	for _, e := range Exporters {
		if strings.EqualFold(name, e.Name) || name == "" && strings.HasSuffix(strings.ToLower(output), e.Extension) {
			return e, nil
		}
		names = append(names, e.Name)
	}
	if name == "" {
		return Exporter{}, fmt.Errorf("choose a format with --format: %s", strings.Join(names, ", "))
	}
	return Exporter{}, fmt.Errorf("there is no format %q; the formats are %s", name, strings.Join(names, ", "))
}

var separators = map[string]rune{
	"": 0, ",": ',', "comma": ',', ";": ';', "semicolon": ';', "|": '|', "\t": '\t', `\t`: '\t', "tab": '\t',
}

// ParseSeparator reads a choice of Options.Separator. The empty string is the default.
func ParseSeparator(text string) (rune, error) {
	separator, ok := separators[strings.ToLower(text)]
	if !ok {
		return 0, fmt.Errorf("%q cannot separate cells; choose , ; | or tab", text)
	}
	return separator, nil
}

// ToStream writes the export to out.
func (e Export) ToStream(ctx context.Context, t *trace.Trace, out io.Writer) error {
	if e.Format.needsFile {
		return fmt.Errorf("the %s format needs a regular file to write to", e.Format.Name)
	}
	return e.run(ctx, t, out, "")
}

// ToFile writes the export to a file, which appears, or replaces one of its kind, only when it is whole.
func (e Export) ToFile(ctx context.Context, t *trace.Trace, output string) error {
	err := e.toFile(ctx, t, output)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", output, pathError.Err)
	}
	return err
}

func (e Export) toFile(ctx context.Context, t *trace.Trace, output string) error {
	if err := RefuseOverwrite(output, t.Path()); err != nil {
		return err
	}
	if info, err := os.Stat(output); err == nil && !info.Mode().IsRegular() {
		device, err := os.OpenFile(output, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(e.ToStream(ctx, t, device), device.Close())
	}
	if err := e.Format.checkReplace(output); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(output); err == nil {
		output = target
	}
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	file, err := atomicfile.Create(output, 0o666)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // there is nothing to add to the error that is being returned
	if err := e.run(ctx, t, file, file.Name()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func (e Export) run(ctx context.Context, t *trace.Trace, out io.Writer, path string) error {
	switch {
	case e.Separator != 0 && !e.Format.HasSeparator:
		return fmt.Errorf("the %s format has no separator to choose", e.Format.Name)
	case e.Table != "" && !e.Format.HasTable:
		return fmt.Errorf("the %s format has no table to choose", e.Format.Name)
	}
	job := &emit.Job{
		Options: e.Options, Context: ctx, Trace: t, Out: bufio.NewWriterSize(out, 1<<16), Path: path,
		Progress: orIgnore(e.Progress), Notice: orIgnore(e.Notice),
	}
	err := e.Format.write(job)
	if cancelled := ctx.Err(); cancelled != nil {
		return cancelled
	}
	if err != nil {
		return err
	}
	job.Progress(1)
	return job.Out.Flush()
}

func orIgnore[T any](tell func(T)) func(T) {
	if tell == nil {
		return func(T) {}
	}
	return tell
}

// RefuseOverwrite returns an error if output is one of the inputs, under any name.
func RefuseOverwrite(output string, inputs ...string) error {
	existing, _ := os.Stat(output) // what cannot be examined is no input
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("%s is the file being read; choose another name for the output", output)
		}
	}
	return nil
}
