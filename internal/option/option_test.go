package option

import "testing"

func TestOptions(t *testing.T) {
	rate := Option{Default: "1000", Min: 1, Max: 5000}
	for _, c := range []struct {
		option     Option
		text, want string
	}{
		{rate, "", "1000"}, {rate, " 099", "99"}, {rate, "0", ""}, {rate, "5001", ""},
		{Option{Default: "false"}, "Yes", "true"}, {Option{Choices: []string{"fp", "dwarf"}}, "DWARF", "dwarf"},
	} {
		if got, err := c.option.Parse(c.text); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q gives %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestBits(t *testing.T) {
	toggle := Option{Name: "m.toggle", Default: "false", Bits: 0b100}
	choice := Option{Name: "m.choice", Default: "c", Choices: []string{"a", "b", "c"}, Bits: 0b110000}
	for _, c := range []struct {
		values Values
		want   uint32
	}{{nil, 0b110000}, {Values{"m.toggle": "true", "m.choice": "a"}, 0b010100}} {
		if got := c.values.Bits(toggle) | c.values.Bits(choice); got != c.want {
			t.Errorf("%v gives %b, want %b", c.values, got, c.want)
		}
	}
}
