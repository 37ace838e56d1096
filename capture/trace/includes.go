package trace

// CodeInclude is an #include directive of a program, with the file that it meant when the program was built.
type CodeInclude struct {
	CodeHash string `col:"code_hash,key"`
	// Includer is the path of the file that has the directive, or "" for the program's own source.
	Includer string `col:"includer,key"`
	Name     string `col:"name,key"`
	// Path is the name again for a header that the program gave from memory.
	Path string `col:"path"`
	// Source is the file's text. Only one of the rows with a path has it.
	Source string `col:"source"`
}

// CodeIncludes is the table of them.
var CodeIncludes = NewTable[CodeInclude]("code_includes")
