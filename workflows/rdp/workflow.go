package rdp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"tracedeck/workflows"
)

var modulesByName = map[string]string{
	"Profiling": workflows.ModuleProfiling, "MemoryTrace": "memory",
	"UberTrace": "raytracing", "Raytracing": "raytracing",
}

// moduleData is the JSON within a module's "Data".
type moduleData struct {
	ModuleData struct {
		SerializedProfilingData []struct {
			Name  string
			Value json.RawMessage
		}
	}
	UserdataNodes []struct{ UserdataStr string }
}

// userData is the JSON within a module's "UserdataStr".
type userData struct {
	OutputPath    string `json:"output_path"`
	AutoTrigger   int    `json:"opencl_auto_trigger"`
	DelayMS       uint64 `json:"compute_auto_capture_time_ms"`
	DispatchCount uint64 `json:"dispatch_count"`
	FrameTrigger  bool   `json:"frame_trigger"`
}

// The values of userData.AutoTrigger.
const (
	triggerDispatchRange = 1
	triggerTimer         = 2
)

// module is a decoded module: its user data, and its driver settings as JSON text by name.
type module struct {
	userData
	values map[string]string
}

func decodeModule(text string) (m module, err error) {
	var data moduleData
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimRight(text, "\x00"), "{}")), &data); err != nil {
		return m, err
	}
	m.values = map[string]string{}
	for _, setting := range data.ModuleData.SerializedProfilingData {
		m.values[setting.Name] = string(setting.Value)
	}
	for _, node := range data.UserdataNodes {
		if err := json.Unmarshal([]byte(cmp.Or(strings.TrimRight(node.UserdataStr, "\x00"), "{}")), &m.userData); err != nil {
			return m, err
		}
	}
	return m, nil
}

// addWorkflow translates one workflow. A module counts by being listed: "IsEnabled" is false even for the only
// module of the stock Memory Trace.
func (c *Contents) addWorkflow(name, data string) error {
	var stored struct {
		Modules []struct{ ModuleName, Data string }
	}
	if err := json.Unmarshal([]byte(strings.TrimRight(data, "\x00")), &stored); err != nil {
		return err
	}
	w := workflows.Workflow{
		ID:   uuid.NewSHA1(uuid.NameSpaceURL, []byte("tracedeck:rdp:"+strings.ToLower(name))),
		Name: name, Description: "Imported from Radeon Developer Panel.",
	}
	var modules, outputs []string
	for _, listed := range stored.Modules {
		ours, ok := modulesByName[listed.ModuleName]
		if !ok {
			c.unmatched("the %s module", listed.ModuleName)
			continue
		}
		m, err := decodeModule(listed.Data)
		if err != nil {
			return fmt.Errorf("module %s: %w", listed.ModuleName, err)
		}
		modules = append(modules, ours)
		if ours == workflows.ModuleProfiling {
			outputs = slices.Insert(outputs, 0, m.OutputPath)
			c.translateProfiling(&w, m)
		} else {
			outputs = append(outputs, m.OutputPath)
		}
	}
	c.translateOutput(&w, slices.DeleteFunc(outputs, func(path string) bool { return path == "" }))
	slices.Sort(modules)
	others := slices.DeleteFunc(slices.Compact(modules), func(name string) bool { return name == workflows.ModuleProfiling })
	w.Modules = slices.Concat(workflows.Default().Modules, others) // profiling is always on, as in the built-in workflows
	if err := w.Validate(); err != nil {
		return err
	}
	c.Workflows = append(c.Workflows, w)
	return nil
}

func (c *Contents) translateOutput(w *workflows.Workflow, paths []string) {
	for i, path := range paths {
		switch local, ok := localPath(path); {
		case i > 0 && path != paths[0]:
			c.unmatched("%s: the output path %s, since all modules share one file", w.Name, path)
		case !ok:
			c.unmatched("%s: the output path %s, which is not on this system; the captures folder is used", w.Name, path)
		default:
			w.Output = strings.ReplaceAll(workflows.LiteralOutput(local), "$(APP_NAME)", "{app}")
		}
	}
}

// translateProfiling sets the trigger. "Trigger Mode" says only how a capture would be bounded, not that one is
// taken automatically, so the user data decides.
func (c *Contents) translateProfiling(w *workflows.Workflow, m module) {
	set := func(part, text string) {
		if err := w.Trigger.Set(part, text); err != nil {
			c.unmatched("%s: the trigger's %v", w.Name, err)
		}
	}
	switch frame, _ := strconv.ParseUint(m.values["Trigger Frame Index"], 10, 32); {
	case m.AutoTrigger == triggerDispatchRange:
		set("dispatches", m.values["Trigger Dispatch Start Index"]+":"+m.values["Trigger Dispatch Stop Index"])
	case m.AutoTrigger == triggerTimer:
		set("delay", fmt.Sprintf("%dms", m.DelayMS))
		w.Trigger.Count = m.DispatchCount
	case m.AutoTrigger != 0:
		c.unmatched("%s: the automatic trigger number %d", w.Name, m.AutoTrigger)
	case m.FrameTrigger:
		w.Trigger.Frames = workflows.Range{Start: frame, End: frame + 1}
		return
	}
	if m.FrameTrigger {
		c.unmatched("%s: the trigger on frame %s", w.Name, m.values["Trigger Frame Index"])
	}
	for _, setting := range []string{"Enable Instruction Tracing", "Enable Streaming Performance Counters"} {
		if m.values[setting] == "true" {
			c.unmatched("%s: %q, which needs AMD's driver service", w.Name, setting)
		}
	}
	if marker := m.values["Trigger Marker Begin"]; len(marker) > len(`""`) {
		c.unmatched("%s: the trigger from marker %s to marker %s", w.Name, marker, m.values["Trigger Marker End"])
	}
	if m.values["SQTT Memory Limit (MB)"] != "" {
		c.unmatched("the sizes of the SQTT and SPM buffers, and the preparation frames")
	}
}
