package main

import (
	"os"
	"strings"
	"testing"
)

const (
	header = `typedef struct Pen_T *Pen;
typedef int (*PFN_toyOpen)(unsigned width, const char *colour, Pen* pen);
typedef void (*PFN_toyCloseEXT)(Pen call);`
	layout = `{{range .Functions}}{{.Name}}({{.Parameters}}) {{.Format}}
{{.Body}}
{{end}}`
	common = `*
    set api TOY
    set function &record
    set call $name($arguments)
`
)

func generate(t *testing.T, table string) (string, error) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"header": header, "layout": layout, "table": table} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	err := run("header", "out", []string{"layout", "table"})
	output, _ := os.ReadFile("out") // there is none after an error
	_, wrappers, _ := strings.Cut(string(output), "\n")
	return wrappers, err
}

func TestWrappersFollowTheTable(t *testing.T) {
	got, err := generate(t, common+`
functions typedef (\w+) \(\*PFN_(\w+)\)\(([^)]*)\);
types x typedef struct \w+ \*(\w+);
suffixes EXT
AT = int x:d, int y:d
clause counts what amount
    success count("$what", $amount)

toyClose
    reserve call
    before flush(call_)
like ^int .* (\w+)\)$
    set status result
    returns $1
void toyWrite(AT,
        const char *text:s)
    counts letters strlen(text) + 1
`)
	const want = `toyCloseEXT(Pen call_) call=%x
    flush(call_);
    struct td_call call = {0};
    if (td_armed(TOY)) td_call_begin(&call, &record, (const uint64_t[]){(uint64_t)(call_)}, 1, 1);
    toyCloseEXT(call_);
    int status = 0;
    if (td_call_returned(&call)) { td_call_end(&call, status); };
toyOpen(unsigned width, const char * colour, Pen* pen) returned=%x
    struct td_call call = {0};
    if (td_armed(TOY)) td_call_begin(&call, &record, (const uint64_t[]){0}, 0, 1);
    int result = toyOpen(width, colour, pen);
    int status = result;
    if (td_call_returned(&call)) { if (status == 0) td_call_args(&call)[0] = (uint64_t)(*pen); td_call_end(&call, status); };
    return result;
toyWrite(int x, int y, const char * text) x=%d y=%d text=%s
    struct td_call call = {0};
    if (td_armed(TOY)) td_call_begin(&call, &record, (const uint64_t[]){(uint64_t)(x), (uint64_t)(y), (uint64_t)(td_string_id(td_intern(text)))}, 3, 3);
    toyWrite(x, y, text);
    int status = 0;
    if (td_call_returned(&call)) { td_call_end(&call, status); };
    if (status == 0) { count("letters", strlen(text) + 1); };
`
	if err != nil || got != want {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for table, want := range map[string]string{
		"    after x()":                           "table:1: this clause has no heading",
		"int f(int a":                             "table:1: this is no prototype",
		"int f(a)":                                `table:1: "a" is no parameter`,
		"int f()\n    afterwards x()":             `table:2: there is no clause "afterwards"`,
		"clause two a b\nint f()\n    two one":    "table:3: two needs a and b",
		"functions (a)(b)(c)":                     "table:1: nothing in the header matches",
		"types x Pen":                             "table:1: the expression has 0 groups, and needs 1",
		common + "int f()\n    after use($value)": "f: $value is not set",
	} {
		if _, err := generate(t, table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, and not %q", table, err, want)
		}
	}
}
