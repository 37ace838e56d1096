package tabular

import (
	"bufio"
	"encoding/csv"
	"encoding/hex"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Raw spells a cell in full and without units. NULL is empty and a blob is hexadecimal.
func Raw(cell Cell) string {
	switch cell.Type {
	case trace.IntValue:
		return strconv.FormatInt(cell.Int, 10)
	case trace.FloatValue:
		if size := math.Abs(cell.Float); size != 0 && (size < 1e-6 || size >= 1e21) {
			return strconv.FormatFloat(cell.Float, 'g', -1, 64)
		}
		return strconv.FormatFloat(cell.Float, 'f', -1, 64)
	case trace.BlobValue:
		return hex.EncodeToString([]byte(cell.Text))
	}
	return cell.Text
}

// SpreadsheetText prepares text for a CSV cell: valid UTF-8, with an apostrophe before what a spreadsheet would
// otherwise run as a formula.
func SpreadsheetText(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

type csvEncoder struct {
	out      *bufio.Writer
	csv      *csv.Writer
	record   []string
	terminal bool
}

func newCSV(out *bufio.Writer, columns []Column, terminal bool) *csvEncoder {
	e := &csvEncoder{out: out, csv: csv.NewWriter(out), record: make([]string, len(columns)), terminal: terminal}
	header := make([]Cell, len(columns))
	for i, column := range columns {
		header[i] = String(column.Key)
	}
	e.row(header)
	return e
}

func (e *csvEncoder) row(cells []Cell) {
	for i, cell := range cells {
		switch {
		case cell.Type != trace.TextValue:
			e.record[i] = Raw(cell)
		case e.terminal:
			e.record[i] = SpreadsheetText(units.Printable(cell.Text))
		default:
			e.record[i] = SpreadsheetText(cell.Text)
		}
	}
	if len(e.record) == 1 && e.record[0] == "" {
		e.csv.Flush()
		_, _ = e.out.WriteString("\"\"\n") // readers skip an empty line
		return
	}
	_ = e.csv.Write(e.record) // Writer.Row reports the error
}

func (e *csvEncoder) end() { e.csv.Flush() }

type jsonEncoder struct {
	out  *bufio.Writer
	keys [][]byte
	rows int
}

// newJSON numbers repeated keys, as SQLite does, since an object keeps only one value for a key.
func newJSON(out *bufio.Writer, columns []Column) *jsonEncoder {
	e := &jsonEncoder{out: out}
	used := map[string]bool{}
	for _, column := range columns {
		key := column.Key
		for n := 1; used[key]; n++ {
			key = column.Key + ":" + strconv.Itoa(n)
		}
		used[key] = true
		e.keys = append(e.keys, append(appendQuoted(nil, key), ':'))
	}
	return e
}

// appendQuoted also escapes the controls that JSON allows raw and a terminal would obey.
func appendQuoted(line []byte, text string) []byte {
	start := len(line)
	line, _ = jsontext.AppendQuote(line, text) // its only error is invalid UTF-8, which it replaces
	for at := start; at < len(line); {
		r, size := utf8.DecodeRune(line[at:])
		if r >= 0x7f && r <= 0x9f {
			escape := `\u00` + strconv.FormatInt(int64(r), 16)
			line = append(line[:at], escape+string(line[at+size:])...)
		}
		at += size
	}
	return line
}

func (e *jsonEncoder) row(cells []Cell) {
	separator := ",\n{"
	e.rows++
	if e.rows == 1 {
		separator = "[\n{"
	}
	line := append(e.out.AvailableBuffer(), separator...)
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(line, e.keys[i]...)
		switch {
		case cell.Type == trace.NullValue, math.IsInf(cell.Float, 0), math.IsNaN(cell.Float):
			line = append(line, "null"...)
		case cell.Type == trace.IntValue:
			line = strconv.AppendInt(line, cell.Int, 10)
		case cell.Type == trace.FloatValue:
			line = append(line, Raw(cell)...)
		default:
			line = appendQuoted(line, Raw(cell))
		}
	}
	_, _ = e.out.Write(append(line, '}')) // Writer.Row reports the error
}

func (e *jsonEncoder) end() {
	closing := "\n]\n"
	if e.rows == 0 {
		closing = "[]\n"
	}
	_, _ = e.out.WriteString(closing) // Writer.Close reports the error
}
