package library

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// Order is a way to sort the list.
type Order string

// The orders. Time, size, duration and dispatches put the greatest first, and names run from A to Z.
const (
	ByTime        Order = "time"
	ByName        Order = "name"
	ByApplication Order = "application"
	ByWorkflow    Order = "workflow"
	ByDuration    Order = "duration"
	ByDispatches  Order = "dispatches"
	BySize        Order = "size"
)

var orders = map[Order]struct {
	column     string
	descending bool
}{
	ByTime: {"taken_ns", true}, ByName: {"folded_name", false}, ByApplication: {"application COLLATE NOCASE", false},
	ByWorkflow: {"workflow COLLATE NOCASE", false}, ByDuration: {"duration_ns", true}, ByDispatches: {"dispatches", true},
	BySize: {"bytes", true},
}

// Orders returns the names of the orders.
func Orders() []string {
	var names []string
	for _, order := range []Order{ByTime, ByName, ByApplication, ByWorkflow, ByDuration, ByDispatches, BySize} {
		names = append(names, string(order))
	}
	return names
}

// Query selects and sorts entries. The zero value lists all, the newest first.
type Query struct {
	Search      string // words that must all occur in the name, application, workflow, command, tags or notes
	Application string
	Workflow    string
	Tag         string
	Pinned      bool // only pinned entries
	Order       Order
	Reverse     bool
	Limit       int // 0 for all
}

func (q Query) sql() (clauses string, args []any, err error) {
	conditions := []string{"true"}
	require := func(condition, text string) {
		if text != "" {
			conditions = append(conditions, condition)
			args = append(args, text)
		}
	}
	for word := range strings.FieldsSeq(strings.ToLower(q.Search)) {
		require("instr(folded_text, ?)", word)
	}
	require("application = ? COLLATE NOCASE", q.Application)
	require("workflow = ? COLLATE NOCASE", q.Workflow)
	require("instr(folded_tags, ',' || ? || ',')", strings.ToLower(strings.TrimSpace(q.Tag)))
	if q.Pinned {
		conditions = append(conditions, "pinned")
	}
	order, ok := orders[cmp.Or(q.Order, ByTime)]
	if !ok {
		return "", nil, fmt.Errorf("cannot sort by %q; choose from %s", q.Order, strings.Join(Orders(), ", "))
	}
	if order.descending != q.Reverse {
		order.column += " DESC"
	}
	where := strings.Join(conditions, " AND ")
	return fmt.Sprintf("WHERE %s ORDER BY %s, taken_ns DESC, path LIMIT %d", where, order.column, cmp.Or(q.Limit, -1)), args, nil
}

// List returns the entries as the catalogue has them, without looking at the files.
func (l *Library) List(ctx context.Context, q Query) (entries []Entry, err error) {
	clauses, args, err := q.sql()
	if err != nil {
		return nil, err
	}
	err = l.read(ctx, func(db *sql.DB) error {
		entries, err = scanEntries(db.QueryContext(ctx, selectEntries+clauses, args...))
		return err
	})
	return entries, err
}

// Facets are the values that the list can be filtered by.
type Facets struct{ Applications, Workflows []string }

// Facets returns the applications and workflows that occur in the catalogue, sorted.
func (l *Library) Facets(ctx context.Context) (f Facets, err error) {
	err = l.read(ctx, func(db *sql.DB) error {
		f.Applications, err = distinct(ctx, db, "application")
		if err == nil {
			f.Workflows, err = distinct(ctx, db, "workflow")
		}
		return err
	})
	return f, err
}

func distinct(ctx context.Context, db *sql.DB, column string) (values []string, err error) {
	query := fmt.Sprintf("SELECT DISTINCT %[1]s COLLATE NOCASE FROM captures WHERE %[1]s != '' ORDER BY 1", column)
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

const selectEntries = `SELECT path, type, application, workflow, command, problem, taken_ns, duration_ns, dispatches,
	bytes, modified_ns, fingerprint, tags, notes, pinned FROM captures `

func scanEntries(rows *sql.Rows, err error) ([]Entry, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var (
		entries []Entry
		e       Entry
		takenNS int64
		tags    string
	)
	cells := []any{
		&e.Path, &e.Type, &e.Application, &e.Workflow, &e.Command, &e.Problem, &takenNS, &e.DurationNS, &e.Dispatches,
		&e.Bytes, &e.modifiedNS, &e.fingerprint, &tags, &e.Notes, &e.Pinned,
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		e.Taken, e.Tags = time.Unix(0, takenNS), ParseTags(tags)
		entries = append(entries, e)
	}
	return entries, rows.Err()
}
