package scene

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/report"
	"tracedeck/capture/trace/accel"
	"tracedeck/internal/tabular"
)

// stage is a world with all that is slow to work out about it. It never changes.
type stage struct {
	*scene.World
	caveat   string
	parts    []scene.PartRef
	listings []report.Listing // in the order of the lists
	scales   map[scene.Colouring]scene.Scale
	// groups numbers each instance's structure, or its flags, whose names are in flagNames.
	groups    map[scene.Colouring][]int
	flagNames []string
}

// prepare runs in the background.
func (v *view) prepare(ctx context.Context, b *scene.Build) (*stage, error) {
	w, err := v.World(ctx, b)
	if err != nil {
		return nil, err
	}
	s := &stage{World: w, caveat: w.Caveat(), parts: w.Parts(), scales: map[scene.Colouring]scene.Scale{}}
	s.listings = []report.Listing{
		report.Structures(v.Model, w), report.Instances(v.Model, w), report.Geometries(v.Model, w), report.Builds(v.Model, w),
		report.Launches(v.Trace, v.launches), v.listFindings(),
	}
	for by := scene.ByDensity; by <= scene.ByCost; by++ {
		s.scales[by] = w.Scale(by)
	}
	s.group()
	return s, w.BuildTrees(ctx)
}

func (s *stage) group() {
	type flags struct {
		build          string
		instance, mask uint8
	}
	uses, numbers := map[*scene.Use]int{}, map[flags]int{}
	for i, use := range s.Uses {
		uses[use] = i
	}
	byStructure, byFlags := make([]int, len(s.Instances)), make([]int, len(s.Instances))
	for i := range s.Instances {
		in := &s.Instances[i]
		if in.State != scene.Active {
			continue
		}
		key := flags{in.Use.FlagNames, in.Flags, in.Mask}
		if _, seen := numbers[key]; !seen {
			name := cmp.Or(strings.TrimSpace(key.build+" "+accel.InstanceFlags.Spell(uint32(in.Flags))), "no flags")
			if in.Mask != 0xff {
				name += fmt.Sprintf(", mask %#02x", in.Mask)
			}
			numbers[key] = len(s.flagNames)
			s.flagNames = append(s.flagNames, name)
		}
		byStructure[i], byFlags[i] = uses[in.Use], numbers[key]
	}
	s.groups = map[scene.Colouring][]int{scene.ByStructure: byStructure, scene.ByFlags: byFlags}
}

func (v *view) listFindings() report.Listing {
	return report.Listing{
		Columns: []tabular.Column{
			{Key: "severity", Title: "Severity"}, {Key: "message", Title: "Finding"}, {Key: "remedy", Title: "Remedy"},
		},
		Len: len(v.findings),
		Row: func(i int) []tabular.Cell {
			f := &v.findings[i]
			return []tabular.Cell{tabular.String(f.Severity), tabular.String(f.Message), tabular.String(f.Remedy)}
		},
	}
}
