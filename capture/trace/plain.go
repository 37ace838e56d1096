package trace

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Table is a plain table whose rows are T: a struct of tagged ID, int64, float64, string and []byte fields.
// A zero ID, Null, NaN, "" and nil are NULL.
type Table[T any] struct{ *schema }

// NewTable declares a plain table that Query offers. The text completes "A row is" in the manual.
// Captures have the table once it is listed in builtIn, or given to UseTables.
func NewTable[T any](name, row string) Table[T] {
	return Table[T]{declare[T](schema{name: name, row: row})}
}

// NewPrivateTable declares a plain table that is no part of the public contract.
func NewPrivateTable[T any](name string) Table[T] {
	return Table[T]{declare[T](schema{name: name, private: true})}
}

// Blank returns a row with every field NULL.
func (tb Table[T]) Blank() T {
	var row T
	value := reflect.ValueOf(&row).Elem()
	for i, f := range tb.fields {
		switch f.typ {
		case intField:
			value.Field(i).SetInt(Null)
		case floatField:
			value.Field(i).SetFloat(math.NaN())
		}
	}
	return row
}

// Put stores a row, in place of one with the same key. A zero id is given the next free one, which is returned.
func (tb Table[T]) Put(w *Writer, row T) ID {
	if !slices.Contains(w.tables, tb.schema) {
		w.refuse(tb.schema)
	}
	value := reflect.ValueOf(row)
	args := make([]any, len(tb.fields))
	for i, f := range tb.fields {
		if cell := value.Field(i); !isNull(f.typ, cell) || f.key && f.typ == textField {
			args[i] = cell.Interface()
		}
	}
	return ID(w.exec("INSERT OR REPLACE INTO "+tb.name+" VALUES (?"+strings.Repeat(",?", len(args)-1)+")", args...))
}

func isNull(typ fieldType, cell reflect.Value) bool {
	switch typ {
	case intField:
		return cell.Int() == Null
	case floatField:
		return math.IsNaN(cell.Float())
	default:
		return cell.IsZero()
	}
}

// Clear removes every row.
func (tb Table[T]) Clear(w *Writer) { w.exec("DELETE FROM " + tb.name) }

// All returns the rows in the order of their ids, or else in the order they were stored.
func (tb Table[T]) All(t *Trace) ([]T, error) { return tb.all(t.store) }

// Find returns the rows whose column holds the text.
func (tb Table[T]) Find(t *Trace, column, text string) ([]T, error) {
	return tb.read(t.store, fmt.Sprintf("WHERE %q = ?", column), text)
}

func (tb Table[T]) all(s *store) ([]T, error) { return tb.read(s, "") }

func (tb Table[T]) read(s *store, where string, args ...any) ([]T, error) {
	selection, exists, err := s.selection(tb.schema)
	if err != nil || !exists {
		return nil, err
	}
	var rows []T
	cells := make([]any, len(tb.fields))
	for i, f := range tb.fields {
		cells[i] = [...]sql.Scanner{
			intField: new(sql.NullInt64), idField: new(sql.NullInt64),
			floatField: new(sql.NullFloat64), textField: new(sql.NullString), blobField: new(sql.Null[[]byte]),
		}[f.typ]
	}
	blank := tb.Blank()
	err = s.each(selection+" "+where+" ORDER BY rowid", args, cells, func() {
		rows = append(rows, blank)
		setFields(reflect.ValueOf(&rows[len(rows)-1]).Elem(), cells)
	})
	return rows, err
}

// setFields copies the scanned cells that are not NULL into a row.
func setFields(row reflect.Value, cells []any) {
	for i, cell := range cells {
		switch cell := cell.(type) {
		case *sql.NullInt64:
			if cell.Valid {
				row.Field(i).SetInt(cell.Int64)
			}
		case *sql.NullFloat64:
			if cell.Valid {
				row.Field(i).SetFloat(cell.Float64)
			}
		case *sql.NullString:
			row.Field(i).SetString(cell.String)
		case *sql.Null[[]byte]:
			row.Field(i).SetBytes(cell.V)
		}
	}
}

// selection is a SELECT of all of a plain table's declared columns, with NULL for those that the file lacks.
// Every reader of the meta table goes through it, and gets no secrets.
func (s *store) selection(table *schema) (query string, exists bool, err error) {
	var stored []string
	var name string
	err = s.each("SELECT name FROM pragma_table_info(?)", []any{table.name}, []any{&name}, func() {
		stored = append(stored, name)
	})
	var parts []string
	for _, f := range table.fields {
		part := fmt.Sprintf("%q", f.name)
		if !slices.Contains(stored, f.name) {
			part = "NULL AS " + part
		} else if table == Meta.schema && f.name == "value" {
			part = `iif("value" NOT NULL, redact_meta(ifnull("key", '') || '', "value" || ''), NULL) AS "value"`
		}
		parts = append(parts, part)
	}
	query = "SELECT " + strings.Join(parts, ", ")
	if stored == nil {
		return query + " WHERE 0", false, err
	}
	return query + " FROM main." + table.name, true, err
}
