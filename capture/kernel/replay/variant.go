package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/includes"
	"tracedeck/capture/kernel/saved"
)

// Variant is a kernel and the sizes to launch it with.
type Variant struct {
	Source, Options, Kernel string
	Global, Local           saved.Size
	// RecordedItems is the size of the recorded work-group, or 0.
	RecordedItems uint64
	// IncludesFromDisk asks for the included files as they are today, and not as they were recorded.
	IncludesFromDisk bool

	// compilerSearches leaves it to the compiler to find those, where the recorded paths will not do.
	compilerSearches bool
}

// Recorded returns a dispatch as it was recorded.
func Recorded(d *saved.Dispatch) Variant {
	return Variant{
		Source: d.Code.Source, Options: d.Code.Options, Kernel: d.Kernel, Global: d.Global, Local: d.Local, RecordedItems: d.Local.Items(),
	}
}

// settleIncludes keeps to the recorded files if today's are the same or incomplete, unless other folders are searched.
// It returns a note if that passes over a change.
func (v *Variant) settleIncludes(d *saved.Dispatch) (note string) {
	changed, present := d.Includes.OnDisk()
	v.compilerSearches = d.Includes.Paths() != nil && !slices.Equal(includeFolders(v.Options), includeFolders(d.Code.Options))
	v.IncludesFromDisk = v.compilerSearches || v.IncludesFromDisk && changed != nil && present
	if changed == nil || v.IncludesFromDisk {
		return ""
	}
	return "Included files are built as they were recorded. On the disk, this has changed since: " + strings.Join(changed, ", ") + "."
}

// unpack returns the source, made to include the files that the variant asks for. Those are written into dir.
func (v Variant) unpack(recorded includes.Set, dir string, strict bool) (string, error) {
	switch {
	case v.compilerSearches:
		return v.Source, nil
	case v.IncludesFromDisk:
		today, err := recorded.Today()
		if err != nil {
			return "", err
		}
		return today.Unpack(dir, v.Source, false)
	}
	return recorded.Unpack(dir, v.Source, strict)
}

func includeFolders(options string) []string {
	words := compile.JoinValues(strings.Fields(options))
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, "-I") })
}

// localBytes grows a local argument with the work-group, since a host nearly always sizes it by that.
func (v Variant) localBytes(recorded int64) int64 {
	if items := v.Local.Items(); v.RecordedItems > 0 && items > v.RecordedItems {
		return (recorded*int64(items) + int64(v.RecordedItems) - 1) / int64(v.RecordedItems)
	}
	return recorded
}

func (v Variant) validate(dimensions int) error {
	if strings.TrimSpace(v.Source) == "" {
		return errors.New("there is no source to build: the program was made from a binary, or the given source is empty")
	}
	allowsUnevenGroups := strings.Contains(v.Options, "-cl-std=CL2") || strings.Contains(v.Options, "-cl-std=CL3")
	for i := range v.Global {
		switch {
		case i >= dimensions && max(v.Global[i], v.Local[i]) > 1:
			return fmt.Errorf("a size has more sides than the dispatch, which has %d", dimensions)
		case v.Local[i] > 0 && v.Global[i]%v.Local[i] != 0 && !allowsUnevenGroups:
			return fmt.Errorf("the work-group size %s does not divide the global size %s", v.Local, v.Global)
		}
	}
	return nil
}

// autoSize is the work-group size that the driver chooses.
const autoSize = "auto"

// Group spells the work-group size.
func (v Variant) Group() string {
	if v.Local == (saved.Size{}) {
		return autoSize
	}
	return v.Local.String()
}

// Resize sets the sizes from text. An empty one stays as it is.
func (v *Variant) Resize(global, local string) (err error) {
	if strings.TrimSpace(global) != "" {
		v.Global, err = saved.ParseSize(global)
		if err != nil {
			return fmt.Errorf("the global size: %w", err)
		}
	}
	local = strings.TrimSpace(local)
	if strings.EqualFold(local, autoSize) {
		v.Local = saved.Size{}
	} else if local != "" {
		v.Local, err = saved.ParseSize(local)
		if err != nil {
			return fmt.Errorf("the work-group size: %w", err)
		}
	}
	return nil
}

// ReadSource reads a file of OpenCL C.
func ReadSource(path string) (string, error) {
	source, err := compile.ReadFile(path, compile.OpenCL)
	if err != nil {
		return "", err
	}
	return source.Text, nil
}
