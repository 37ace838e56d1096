package codeview

import (
	"context"
	"image/color"
	"regexp"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"tracedeck/ui/theme"
)

// role is what a piece of text is, which decides its colour.
type role uint8

const (
	ordinary role = iota
	keyword
	typeName
	literal
	comment
	directive
	builtin
	failure
	warning
)

func (r role) color(p *theme.Palette) color.RGBA {
	hue := func(series int) color.RGBA {
		if p.Dark {
			return p.Series[series]
		}
		return theme.Mix(p.Series[series], p.Text, 0.4)
	}
	return [...]color.RGBA{p.Text, hue(3), p.Good, p.Warning, p.Muted, hue(5), p.Accent, p.Bad, p.Warning}[r]
}

// piece ends at a column of its line.
type piece struct {
	end  int
	role role
}

// Log is the language of a compiler's messages, in which errors and warnings stand out.
const Log = "log"

// What OpenCL C adds to C.
var (
	openCLKeyword = regexp.MustCompile(
		`^(__)?(kernel|global|local|constant|private|generic|read_only|write_only|read_write|attribute__)$`)
	openCLType = regexp.MustCompile(
		`^((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|image[123]d\w*_t|sampler_t|event_t)$`)
	openCLBuiltin = regexp.MustCompile(`^(get_(global|local|group|num|work|sub_group)_\w+|barrier|mem_fence|CLK_\w+|` +
		`(atomic|native|convert|work_group|sub_group)_\w+|v(load|store)\w+)$`)
)

func roleOf(token chroma.Token, openCL bool) role {
	switch kind := token.Type; {
	case kind.InSubCategory(chroma.CommentPreproc):
		return directive
	case kind.InCategory(chroma.Comment):
		return comment
	case kind.InCategory(chroma.Literal):
		return literal
	case kind == chroma.KeywordType, openCL && openCLType.MatchString(token.Value):
		return typeName
	case kind.InCategory(chroma.Keyword), openCL && openCLKeyword.MatchString(token.Value):
		return keyword
	case openCL && openCLBuiltin.MatchString(token.Value):
		return builtin
	}
	return ordinary
}

// highlight returns the pieces of each line, or nil for a language that is not known.
func highlight(ctx context.Context, lines []string, language string) ([][]piece, error) {
	if language == Log {
		return highlightLog(lines), nil
	}
	openCL := language == "opencl-c"
	if openCL {
		language = "c"
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return nil, nil
	}
	next, err := lexer.Tokenise(nil, strings.Join(lines, "\n")+"\n")
	if err != nil {
		return nil, err
	}
	pieces, column := make([][]piece, 1, len(lines)+1), 0
	for token := next(); token != chroma.EOF && ctx.Err() == nil; token = next() {
		role := roleOf(token, openCL)
		for i, part := range strings.Split(token.Value, "\n") {
			if i > 0 {
				pieces = append(pieces, nil)
				column = 0
			}
			column += len([]rune(part))
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], piece{column, role})
		}
	}
	return pieces, ctx.Err()
}

func highlightLog(lines []string) [][]piece {
	pieces := make([][]piece, len(lines))
	for i, line := range lines {
		if lower := strings.ToLower(line); strings.Contains(lower, "error") {
			pieces[i] = []piece{{len(line), failure}}
		} else if strings.Contains(lower, "warning") {
			pieces[i] = []piece{{len(line), warning}}
		}
	}
	return pieces
}
