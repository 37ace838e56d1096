package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

var (
	// copySuffix marks a version, a piece or a specialised copy of a function, all of which count as that function.
	copySuffix = regexp.MustCompile(`(\.(cold|abi0|localalias|(cold|isra|part|constprop|lto_priv|llvm|__uniq)\.\d+))+$|@@?[A-Z][\w.]*$`)
	rustName   = regexp.MustCompile(`^_R|^_ZN.*17h[0-9a-f]{16}E$`)
)

// maxNameBits limits a name to 4096 bytes; templates can expand without bound.
const maxNameBits = 12

// readable spells a symbol as its source does. C++ keeps its parameters, which tell overloads apart, but not the
// return type, which would hide the name in a narrow column.
func readable(name string) string {
	if target, ok := strings.CutSuffix(name, stubSuffix); ok {
		return readable(target) + stubSuffix
	}
	if strings.ContainsAny(name, ".@") {
		name = copySuffix.ReplaceAllString(name, "")
	}
	limit := demangle.MaxLength(maxNameBits)
	if rustName.MatchString(name) {
		return demangle.Filter(name, limit)
	}
	tree, err := demangle.ToAST(name)
	if err != nil {
		return name
	}
	if typed, ok := tree.(*demangle.Typed); ok {
		signature := typed.Type
		if method, ok := signature.(*demangle.MethodWithQualifiers); ok {
			signature = method.Method
		}
		if function, ok := signature.(*demangle.FunctionType); ok {
			function.Return = nil
		}
	}
	return demangle.ASTToString(tree, limit)
}
