package chrome

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzScanner holds the scanner to the standard library on valid JSON, and to not crashing on the rest.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{`{"a":[1, {"b":"]}\\"}], "c" : -1e3,"d":"\"\u00e9"}`, `[[],{},"",null]`, `{"a":inf,,}`, `"\`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.TrimSpace(data)
		var members, elements int
		value(data).members(func([]byte, value) { members++ })
		for element := range value(data).elements() {
			elements++
			element.text()
		}
		in := window{source: bytes.NewReader(append(bytes.Clone(data), ", #"...)), buffer: make([]byte, 4)}
		err := in.skip()
		if !json.Valid(data) {
			return
		}
		if next, _ := in.next(); err != nil || next != '#' {
			t.Errorf("skipping stopped at %q: %v", next, err)
		}
		if end := endOf(append(bytes.Clone(data), ','), 0); end != len(data) {
			t.Errorf("the value ends at %d, not %d", len(data), end)
		}
		var object map[string]json.RawMessage
		if json.Unmarshal(data, &object) == nil && members < len(object) {
			t.Errorf("%d of %d members were visited", members, len(object))
		}
		var array []json.RawMessage
		if json.Unmarshal(data, &array) == nil && elements != len(array) {
			t.Errorf("%d of %d elements were visited", elements, len(array))
		}
	})
}
