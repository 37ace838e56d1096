package triggeredit

// kind is a common use of triggers: the parts that it shows, and the values that they start with.
type kind struct {
	label   string
	parts   []string // the first one marks a trigger as being of this kind
	initial map[string]string
}

var allKinds = []kind{
	{label: "Whole run"},
	{"Next frames", []string{"next-frames", "paused"}, map[string]string{"next-frames": "3", "paused": "true"}},
	{"Manual", []string{"paused"}, map[string]string{"paused": "true"}},
	{"Dispatch range", []string{"dispatches"}, map[string]string{"dispatches": "0:10"}},
	{"Frame range", []string{"frames"}, map[string]string{"frames": "0:10"}},
	{"Duration", []string{"duration", "delay"}, map[string]string{"duration": "10s"}},
	{"Delay, then count", []string{"delay", "count"}, map[string]string{"delay": "2s", "count": "10"}},
	{"Kernel filter", []string{"kernel"}, nil},
	{"Marker range", []string{"marker"}, nil},
	{"Keep the last seconds", []string{"keep-last"}, map[string]string{"keep-last": "10s"}},
}

// kindOf returns the first kind whose leading part is set. The trigger's other parts show as extra conditions.
func kindOf(kinds []kind, isSet func(part string) bool) kind {
	for _, k := range kinds[1:] {
		if isSet(k.parts[0]) {
			return k
		}
	}
	return kinds[0]
}
