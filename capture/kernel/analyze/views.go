package analyze

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/isa"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// View is a way to print rows: a table for programs, and text for people.
type View struct {
	Name, About string
	table       func([]*Row) *tabular.Table
	text        func(*bufio.Writer, []*Row)
}

// Views lists them, the default first.
var Views = []View{
	{"summary", "Registers, memory, spills, code size, occupancy and instruction mix", summaryTable, writeSummary},
	{"compare", "Each kernel's figures side by side, by chip and source", compareTable, writeComparison},
	{"occupancy", "What limits occupancy, and how it varies with group size, registers and local memory", curvesTable, writeOccupancy},
	{"isa", "The instructions, under the lines of source that they came from", listingTable, writeListings},
}

// FindView reads a view's name in any letter case.
func FindView(name string) (View, error) {
	at := slices.IndexFunc(Views, func(v View) bool { return strings.EqualFold(v.Name, name) })
	if at < 0 {
		return View{}, fmt.Errorf("there is no view %q; choose summary, compare, occupancy or isa", name)
	}
	return Views[at], nil
}

// Write prints the view.
func (v View) Write(out io.Writer, rows []*Row, format tabular.Format) error {
	if format == tabular.CSV || format == tabular.JSON {
		return v.table(rows).Write(out, format)
	}
	text := bufio.NewWriter(out)
	if len(rows) > 0 {
		v.text(text, rows)
	}
	return text.Flush()
}

func writeTable(out *bufio.Writer, t *tabular.Table) { _ = t.Write(out, tabular.Text) } // Flush repeats the error

// SeveralVersions reports whether rows come from more than one source.
func SeveralVersions(rows []*Row) bool {
	return slices.ContainsFunc(rows, func(r *Row) bool { return r.Build.Version != rows[0].Build.Version })
}

// Headings returns for each row what tells it from the others.
func Headings(rows []*Row) []string {
	headings, versions := make([]string, len(rows)), SeveralVersions(rows)
	kernels := slices.ContainsFunc(rows, func(r *Row) bool { return r.Kernel.Name != rows[0].Kernel.Name })
	for i, r := range rows {
		if kernels {
			headings[i] = units.Shorten(r.Kernel.Name, 24) + " "
		}
		if versions {
			headings[i] += units.Printable(r.Build.Version) + " "
		}
		headings[i] += r.Build.Chip.Name
	}
	return headings
}

// newTable starts with the columns that say which row is meant.
func newTable(rows []*Row, more ...tabular.Column) *tabular.Table {
	return &tabular.Table{Columns: append([]tabular.Column{
		{Key: "kernel", Title: "Kernel", Kind: tabular.Name},
		{Key: "source", Title: "Source", Hidden: !SeveralVersions(rows)},
		{Key: "chip", Title: "Chip"},
	}, more...)}
}

func (r *Row) cells(more ...tabular.Cell) []tabular.Cell {
	first := []tabular.Cell{tabular.String(r.Kernel.Name), tabular.String(r.Build.Version), tabular.String(r.Build.Chip.Name)}
	return append(first, more...)
}

func (r *Row) title() string {
	return units.Printable(fmt.Sprintf("%s of %s on %s", r.Kernel.Name, r.Build.Version, r.Build.Chip.Name))
}

func figuresTable(rows []*Row, columnOf func(Figure) tabular.Column) *tabular.Table {
	t := newTable(rows, tabular.Column{Key: "compiler", Hidden: true})
	for _, f := range Figures {
		column := columnOf(f)
		column.Hidden = column.Hidden || !f.Says(rows)
		t.Columns = append(t.Columns, column)
	}
	for _, r := range rows {
		cells := r.cells(tabular.String(r.Build.Tool.Title()))
		for _, f := range Figures {
			cells = append(cells, f.Of(r))
		}
		t.Add(cells...)
	}
	return t
}

func summaryTable(rows []*Row) *tabular.Table {
	return figuresTable(rows, func(f Figure) tabular.Column {
		f.Title, f.Hidden = f.Short, f.Hidden || f.Key == "instructions"
		return f.Column
	})
}

func writeSummary(out *bufio.Writer, rows []*Row) {
	writeTable(out, summaryTable(rows))
	fmt.Fprintln(out)
	writeTable(out, figuresTable(rows, func(f Figure) tabular.Column {
		f.Hidden, f.Sparse = f.Class == isa.None && f.Key != "instructions", true
		return f.Column
	}))
	var said []string
	for _, r := range rows {
		for _, caution := range r.Cautions() {
			if line := units.Shorten(r.Kernel.Name, 60) + ": " + caution; !slices.Contains(said, line) {
				said = append(said, line)
			}
		}
	}
	if said != nil {
		fmt.Fprintf(out, "\n%s\n", strings.Join(said, "\n"))
	}
}

// sets groups the rows that are one kernel.
func sets(rows []*Row) (all [][]*Row) {
	for rows = slices.Clone(rows); len(rows) > 0; {
		set := Counterparts(rows, rows[0])
		all = append(all, set)
		rows = slices.DeleteFunc(rows, func(r *Row) bool { return slices.Contains(set, r) })
	}
	return all
}

func compareTable(rows []*Row) *tabular.Table {
	t := newTable(rows, tabular.Column{Key: "figure"}, tabular.Column{Key: "value"}, tabular.Column{Key: "difference"})
	for _, set := range sets(rows) {
		for _, f := range Figures {
			for _, r := range set {
				t.Add(r.cells(tabular.String(f.Key), f.Of(r), f.Difference(r.Base(set), r))...)
			}
		}
	}
	return t
}

func writeComparison(out *bufio.Writer, rows []*Row) {
	for i, set := range sets(rows) {
		if i > 0 {
			fmt.Fprintln(out)
		}
		t := &tabular.Table{Columns: []tabular.Column{{Title: units.Shorten(set[0].Kernel.Name, 40)}}}
		for _, heading := range Headings(set) {
			t.Columns = append(t.Columns, tabular.Column{Title: heading})
		}
		for _, f := range Figures {
			cells := []tabular.Cell{tabular.String(f.Indented())}
			for _, r := range set {
				text := f.Show(f.Of(r))
				if change := f.Change(r.Base(set), r); change != "" {
					text += " (" + change + ")"
				}
				cells = append(cells, tabular.String(text))
			}
			if f.Says(set) {
				t.Add(cells...)
			}
		}
		writeTable(out, t)
	}
}

// Indented sets the title of a class of instructions under that of their total.
func (f Figure) Indented() string {
	if f.Class != isa.None {
		return "   " + f.Title
	}
	return f.Title
}

func curvesTable(rows []*Row) *tabular.Table {
	t := newTable(rows, tabular.Column{Key: "varying"}, tabular.Column{Key: "up_to"}, tabular.Column{Key: "occupancy"})
	for _, r := range rows {
		for _, curve := range r.Curves() {
			for _, step := range curve.Steps {
				t.Add(r.cells(tabular.String(curve.Of), tabular.Int(step.UpTo), tabular.Float(step.Share))...)
			}
		}
	}
	return t
}

func writeOccupancy(out *bufio.Writer, rows []*Row) {
	for _, r := range rows {
		fmt.Fprintln(out, r.title())
		for _, line := range append([]string{r.Verdict(), r.Agreement()}, r.Cautions()...) {
			if line != "" {
				fmt.Fprintln(out, line)
			}
		}
		for _, curve := range r.Curves() {
			fmt.Fprintf(out, "\n  By %s, now %s\n", curve.Of, units.Count(curve.Now))
			for _, step := range curve.Steps {
				mark := ""
				if step == curve.At(curve.Now) {
					mark = " ◀"
				}
				bar := strings.Repeat("█", int(step.Share*32))
				line := fmt.Sprintf("  up to %7s %6s %s%s", units.Count(step.UpTo), units.Percent(step.Share), bar, mark)
				fmt.Fprintln(out, strings.TrimRight(line, " "))
			}
		}
		fmt.Fprintln(out)
	}
}

func listingTable(rows []*Row) *tabular.Table {
	t := newTable(rows, tabular.Column{Key: "line"}, tabular.Column{Key: "class"}, tabular.Column{Key: "text"})
	for _, r := range rows {
		for _, line := range r.Kernel.Listing {
			var source, class tabular.Cell
			if line.Source > 0 {
				source = tabular.Int(line.Source)
			}
			if line.Class != isa.None {
				class = tabular.String(isa.Classes[line.Class].Key)
			}
			t.Add(r.cells(source, class, tabular.String(line.Text))...)
		}
	}
	return t
}

func writeListings(out *bufio.Writer, rows []*Row) {
	for _, r := range rows {
		fmt.Fprintln(out, ";", r.title())
		source, last := strings.Split(r.Build.Source.Text, "\n"), 0
		for _, line := range r.Kernel.Listing {
			if line.Source != last && line.Source > 0 && line.Source <= len(source) {
				last = line.Source
				fmt.Fprintf(out, "; %d: %s\n", last, units.Printable(strings.Join(strings.Fields(source[last-1]), " ")))
			}
			fmt.Fprintln(out, units.Printable(line.Indented()))
		}
		fmt.Fprintln(out)
	}
}

// Target is a chip, and the languages that this machine can compile for it.
type Target struct {
	*chip.Chip
	Languages []compile.Language
}

// Targets returns the chips that something can be compiled for, and why each other language cannot be.
func Targets(ctx context.Context, m *compile.Machine) (targets []Target, missing []error) {
	languages := map[*chip.Chip][]compile.Language{}
	for _, l := range compile.Languages {
		tool, err := m.Compiler(ctx, l)
		if err != nil {
			missing = append(missing, err)
			continue
		}
		for _, c := range tool.Chips {
			languages[c] = append(languages[c], l)
		}
	}
	for _, c := range chip.All {
		if languages[c] != nil {
			targets = append(targets, Target{c, languages[c]})
		}
	}
	return targets, missing
}

// TargetsTable lists targets.
func TargetsTable(targets []Target) *tabular.Table {
	t := &tabular.Table{Columns: []tabular.Column{
		{Key: "chip", Title: "Chip"}, {Key: "vendor", Title: "Vendor"}, {Key: "family", Title: "Family"},
		{Key: "products", Title: "Products"}, {Key: "languages", Title: "Languages"},
	}}
	for _, c := range targets {
		t.Add(tabular.String(c.Name), tabular.String(string(c.Vendor)), tabular.String(c.Family), tabular.String(c.Products),
			tabular.String(strings.Trim(fmt.Sprint(c.Languages), "[]")))
	}
	return t
}
