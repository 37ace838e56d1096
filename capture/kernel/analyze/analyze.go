// Package analyze compiles sources, or the programs of captures, for several chips, and sets out what each kernel
// needs and how well it fills each chip. The command and the page both show what it returns.
package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/trace"
)

// Request says what to compile.
type Request struct {
	// Paths are sources and captures.
	Paths []string
	// Chips may be empty, which chooses a common one for each source.
	Chips []*chip.Chip
	// Language may be empty, which leaves it to each file's name.
	Language compile.Language
	// Options follow those that a capture recorded. Their include folders start from Folder, or else from the file's.
	Options []string
	Folder  string
	// Kernel, if set, chooses kernels by name, and Program one of a capture's programs by the start of its hash.
	Kernel  *regexp.Regexp
	Program string
	Timeout time.Duration
}

// input is a source with what a capture knows of it.
type input struct {
	*compile.Source
	groupSizes map[string]int64 // by kernel
	notes      []string
}

// Build is a source compiled for a chip.
type Build struct {
	*compile.Build
	// Version tells its source from the others that it is shown with.
	Version    string
	groupSizes map[string]int64
}

// Failure says what went wrong, and with what. It is nil if nothing did.
func (b *Build) Failure() error {
	if b.Err == nil {
		return nil
	}
	return fmt.Errorf("%s for %s: %w", b.Version, b.Chip.Name, b.Err)
}

// Run compiles. A source that does not compile is a Build with an error; Run's own error is for a request that cannot be
// started on. Follow is told the absolute paths at which a change could change the outcome, before they are compiled.
func Run(ctx context.Context, m *compile.Machine, r Request, follow func(paths []string)) ([]*Build, error) {
	inputs, err := r.readAll(ctx, follow)
	if err != nil {
		return nil, err
	}
	builds, err := r.plan(ctx, m, inputs)
	if err != nil {
		return nil, err
	}
	var running sync.WaitGroup
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, b := range builds {
		running.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			notes := b.Notes
			b.Build = m.Compile(ctx, b.Source, b.Chip, r.Timeout)
			b.Notes = slices.Concat(notes, b.Notes)
		})
	}
	running.Wait()
	return builds, cmp.Or(ctx.Err(), r.keepChosen(builds))
}

func (r Request) readAll(ctx context.Context, follow func(paths []string)) (inputs []input, err error) {
	paths := make([]string, len(r.Paths))
	for i, path := range r.Paths {
		paths[i], err = filepath.Abs(path)
		if err != nil {
			return nil, err
		}
	}
	follow(paths)
	var headers []string
	for i, path := range r.Paths {
		read, err := r.read(ctx, path)
		if err != nil {
			return nil, err
		}
		for _, in := range read {
			if err := in.AddOptions(r.Options, cmp.Or(r.Folder, filepath.Dir(paths[i]))); err != nil {
				return nil, err
			}
			inputs = append(inputs, in)
			headers = append(headers, in.Headers()...)
		}
	}
	follow(headers)
	return inputs, nil
}

func (r Request) read(ctx context.Context, path string) ([]input, error) {
	t, err := trace.Open(path)
	if err == nil {
		defer t.Close()
		return r.readCapture(ctx, t, path)
	}
	if !errors.Is(err, trace.ErrForeign) || strings.EqualFold(filepath.Ext(path), trace.Extension) {
		return nil, err
	}
	source, err := compile.ReadFile(path, r.Language)
	return []input{{Source: source}}, err
}

// usualChips are each vendor's default.
var usualChips = []string{"gfx1030", "sm_86"}

// plan gives each source the chips of its vendor, or a usual one if none is asked for.
func (r Request) plan(ctx context.Context, m *compile.Machine, inputs []input) (builds []*Build, err error) {
	used := map[*chip.Chip]bool{}
	for _, in := range inputs {
		chips := slices.DeleteFunc(slices.Clone(r.Chips), func(c *chip.Chip) bool { return c.Vendor != in.Language.Vendor() })
		if len(r.Chips) == 0 {
			tool, err := m.Compiler(ctx, in.Language)
			if err != nil {
				return nil, err
			}
			at := max(0, slices.IndexFunc(tool.Chips, func(c *chip.Chip) bool { return slices.Contains(usualChips, c.Name) }))
			chips = tool.Chips[at:min(at+1, len(tool.Chips))]
		}
		if len(chips) == 0 {
			return nil, fmt.Errorf("%s is %s, which can be compiled only for %s's chips",
				in.Name, in.Language.Title(), in.Language.Vendor())
		}
		for _, c := range chips {
			used[c] = true
			planned := &compile.Build{Source: in.Source, Chip: c, Notes: in.notes}
			builds = append(builds, &Build{Build: planned, Version: version(in, inputs), groupSizes: in.groupSizes})
		}
	}
	for _, c := range r.Chips {
		if !used[c] {
			language := inputs[0].Language
			return nil, fmt.Errorf("%s is %s's, and %s can be compiled only for %s's chips",
				c.Name, c.Vendor, language.Title(), language.Vendor())
		}
	}
	return builds, nil
}

// version leaves out the folder, unless another source has the same name.
func version(in input, all []input) string {
	base := filepath.Base(in.Name)
	if slices.ContainsFunc(all, func(other input) bool { return other.Name != in.Name && filepath.Base(other.Name) == base }) {
		return in.Name
	}
	return base
}

func (r Request) keepChosen(builds []*Build) error {
	if r.Kernel == nil {
		return nil
	}
	var names []string
	for _, b := range builds {
		b.Kernels = slices.DeleteFunc(b.Kernels, func(k compile.Kernel) bool {
			if !slices.Contains(names, k.Name) {
				names = append(names, k.Name)
			}
			return !r.Kernel.MatchString(k.Name)
		})
	}
	if slices.ContainsFunc(builds, func(b *Build) bool { return b.Err != nil || len(b.Kernels) > 0 }) {
		return nil
	}
	return fmt.Errorf("no kernel matches %q; there are: %s", r.Kernel, strings.Join(names, ", "))
}

// Remarks returns the builds' notes, each once.
func Remarks(builds []*Build) (notes []string) {
	for _, b := range builds {
		for _, note := range b.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// Said is a line of a compiler's log, and the build that it is from.
type Said struct {
	compile.Message
	Build *Build
}

// Messages returns the builds' logs. A source's log is left out if it has the same faults as for an earlier chip.
func Messages(builds []*Build) (all []Said) {
	seen := map[string]bool{}
	for _, b := range builds {
		faults := b.Version
		for _, m := range b.Messages {
			if m.Error || m.Warning {
				faults += m.Text
			}
		}
		for _, m := range b.Messages {
			if !seen[faults] {
				all = append(all, Said{m, b})
			}
		}
		seen[faults] = true
	}
	return all
}
