package tomlfile

import (
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 100) }
	for text, want := range map[string]string{
		"x = " + many("{a="):                                         "x.toml:1: this is nested deeper",
		"\n\nx = " + many("[\n"):                                     "x.toml:11: this is nested deeper",
		"\n" + `cwd = "C:\temp\new"`:                                 "x.toml:2: cwd: a backslash",
		`a = "C:\\temp"` + "\n" + `b = 'C:\temp'`:                    "",
		"args = [\n" + `"-o", "C:\temp\new"]`:                        "x.toml:2: args: a backslash",
		`env = ["TMP=D:\temp"]`:                                      "env: a backslash",
		`program = ".\bin\tool"`:                                     "program: a backslash",
		`args = ["for x in y:\n f(x)", ".\n"] # "C:\temp"`:           "",
		many("a.") + "b = 1":                                         "nested deeper",
		many(`"a" . `) + "b = 1":                                     "nested deeper",
		"a = 1\n[" + many("a.") + "b]":                               "x.toml:2: this is nested deeper",
		"x = {" + many("a.") + "b = 1}":                              "nested deeper",
		"[" + many("long") + "]":                                     "over the limit of 128 bytes",
		"x = [" + strings.Repeat("{},", 20000) + "]":                 "over the limit of 50000",
		`x = """a""""` + "\ny = " + many("["):                        "x.toml:2: this is nested deeper",
		`x = ["` + many(`[\".`) + `"] # ` + many("{="):               "",
		"x = '''\n" + many("[{.'") + "'''\n[a.b]\nc = 1":             "",
		"# " + many("a.") + "\r\nx = [\r\n'" + many("a.") + "'\r\n]": "",
	} {
		var table Table
		err := Source{"x.toml", text}.Decode(&table)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
