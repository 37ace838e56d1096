package trace

import (
	"context"
	"errors"
	"fmt"
	"math"
)

func offered(table string) (*schema, error) {
	found := findTable(allTables(), table)
	if found == nil || found.private {
		return nil, fmt.Errorf("no such table: %s", table)
	}
	return found, nil
}

// Definition returns the statement that creates a table of Tables as an ordinary SQLite table.
func (info TableInfo) Definition() string {
	table, _ := offered(info.Name) // Tables lists only those that exist
	return "CREATE TABLE " + table.name + " (" + table.definition() + ")"
}

// EventCount returns the number of rows in an event table of Tables without reading them, and 0 for a plain table.
func (t *Trace) EventCount(info TableInfo) (rows int64, err error) {
	table, err := offered(info.Name)
	if err != nil {
		return 0, err
	}
	refs, err := t.blocksOf(table)
	for _, ref := range refs {
		rows += int64(ref.rows)
	}
	return rows, err
}

// Scan visits the rows that "SELECT * FROM table" gives, several times faster, until visit returns an error.
// Each row overwrites the one before.
func (t *Trace) Scan(ctx context.Context, info TableInfo, visit func([]Value) error) error {
	table, err := offered(info.Name)
	if err != nil {
		return err
	}
	if !table.events {
		return t.scanPlain(ctx, table, visit)
	}
	refs, err := t.blocksOf(table)
	if err != nil {
		return err
	}
	b := t.newBlock(table, blockRef{})
	for _, ref := range refs {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.moveTo(ref)
		if err := b.scan(visit); err != nil {
			return err
		}
	}
	return nil
}

func (t *Trace) scanPlain(ctx context.Context, table *schema, visit func([]Value) error) error {
	rows, err := t.Query(ctx, "SELECT * FROM "+table.name)
	if err != nil {
		return err
	}
	for row, ok := rows.Next(); ok && err == nil; row, ok = rows.Next() {
		err = visit(row)
	}
	return errors.Join(err, rows.Close())
}

func (b *block) scan(visit func([]Value) error) (err error) {
	fields := b.table.fields
	columns, row := make([][]int64, len(fields)), make([]Value, len(fields))
	for i := range fields {
		columns[i], err = b.column(fields[i].name)
		if err != nil {
			return err
		}
	}
	for at := 0; at < b.rows && err == nil; at++ {
		for i := range fields {
			switch v := columns[i][at]; {
			case v == Null:
				row[i] = Value{}
			case b.table == Calls.schema && fields[i].name == argsColumn:
				args, err := b.argsOf(at)
				if err != nil {
					return err
				}
				row[i] = Value{Type: TextValue, Text: args.String()}
			case fields[i].typ == strField:
				row[i] = Value{Type: TextValue, Text: b.trace.Text(Str(v))}
			case fields[i].typ == floatField:
				row[i] = Value{Type: FloatValue, Float: math.Float64frombits(uint64(v))}
			default:
				row[i] = Value{Type: IntValue, Int: v}
			}
		}
		err = visit(row)
	}
	return err
}
