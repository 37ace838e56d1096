package trace

import (
	"fmt"
	"math"
	"reflect"
	"strings"
)

// A table is declared as a struct. Each field is a column, with the tag col:"NAME,OPTION,...", and doc:"TEXT" if its
// name does not tell users enough.
//
// These options say what a column means, which is all that merging captures needs to know:
//
//	moment     nanoseconds since the capture's start
//	duration   a length of time in nanoseconds
//	ref=TABLE  an id of that table. With ref=*, another column tells which table of events.
//	gapless    on "id": the ids count from 1 without gaps, in a merged capture too
//
// These say how it is stored:
//
//	key        part of a plain table's primary key
//	delta      in a table of events, close to its value in the row before
//	from=NAME  in a table of events, close to that column of its own row

const (
	idColumn = "id"
	anyTable = "*"
)

type fieldType int

const (
	intField fieldType = iota
	idField
	strField
	floatField
	textField
	blobField
)

var fieldTypes = map[reflect.Type]fieldType{
	reflect.TypeFor[int64]():   intField,
	reflect.TypeFor[ID]():      idField,
	reflect.TypeFor[Str]():     strField,
	reflect.TypeFor[float64](): floatField,
	reflect.TypeFor[string]():  textField,
	reflect.TypeFor[[]byte]():  blobField,
}

var sqlTypes = [...]string{
	intField: "INTEGER", idField: "INTEGER", strField: "TEXT", floatField: "REAL", textField: "TEXT", blobField: "BLOB",
}

// field is one column.
type field struct {
	name, doc string
	typ       fieldType

	moment, duration, gapless bool
	// ref is the table whose ids the column holds. For the column "id" that is its own.
	ref string

	key, delta bool
	base       string
}

func parseField(table string, from reflect.StructField) (field, error) {
	typ, known := fieldTypes[from.Type]
	if !known {
		return field{}, fmt.Errorf("a column cannot have the type %s", from.Type)
	}
	words := strings.Split(from.Tag.Get("col"), ",")
	f := field{name: words[0], doc: from.Tag.Get("doc"), typ: typ}
	if f.name == idColumn {
		f.ref = table
	}
	for _, option := range words[1:] {
		name, value, _ := strings.Cut(option, "=")
		switch name {
		case "moment":
			f.moment = true
		case "duration":
			f.duration = true
		case "ref":
			f.ref = value
		case "gapless":
			f.gapless = true
		case "key":
			f.key = true
		case "delta":
			f.delta = true
		case "from":
			f.base = value
		default:
			return f, fmt.Errorf("there is no option %q", option)
		}
	}
	return f, nil
}

// problem says what is wrong with the declaration of a column, or returns "".
func (f *field) problem(inEvents bool) string {
	isTime := f.moment || f.duration
	switch {
	case f.name == "":
		return `it needs a tag col:"NAME"`
	case inEvents && f.typ >= textField:
		return "a table of events holds only trace.ID, trace.Str, int64 and float64"
	case !inEvents && f.typ == strField:
		return "a plain table holds text as a string"
	case strings.HasSuffix(f.name, "_ns") && !isTime:
		return `it needs the option "moment" or "duration"`
	case isTime && f.typ != intField:
		return "a moment or a duration is an int64"
	case (f.typ == idField) != (f.ref != ""):
		return `the type trace.ID and the option "ref=TABLE" go together`
	}
	return ""
}

// null is the bit pattern of NULL in an event's field.
func (f *field) null() int64 {
	switch f.typ {
	case intField:
		return Null
	case floatField:
		return int64(math.Float64bits(math.NaN()))
	default:
		return 0
	}
}

type schema struct {
	name    string
	row     string // what a row is
	fields  []field
	events  bool
	private bool
}

// declare panics at a mistake in the struct, which any test of its package then shows.
func declare[T any](s schema) *schema {
	for from := range reflect.TypeFor[T]().Fields() {
		f, err := parseField(s.name, from)
		if err != nil {
			panic(fmt.Sprintf("table %s, field %s: %v", s.name, from.Name, err))
		}
		if problem := f.problem(s.events); problem != "" {
			panic(fmt.Sprintf("table %s, field %s: %s", s.name, from.Name, problem))
		}
		s.fields = append(s.fields, f)
	}
	return &s
}

// Name is the table's name in SQL.
func (s *schema) Name() string { return s.name }

func (s *schema) declared() *schema { return s }

func (s *schema) index(column string) int {
	for i := range s.fields {
		if s.fields[i].name == column {
			return i
		}
	}
	return -1
}

func (s *schema) hasID() bool { return s.fields[0].name == idColumn }

// definition is the part of CREATE TABLE between the parentheses.
func (s *schema) definition() string {
	var parts, key []string
	for _, f := range s.fields {
		parts = append(parts, fmt.Sprintf("%q %s", f.name, sqlTypes[f.typ]))
		if f.key {
			key = append(key, fmt.Sprintf("%q", f.name))
		}
	}
	if key != nil {
		parts = append(parts, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	return strings.Join(parts, ", ")
}
