package trace

// CodeInclude is an #include directive of a program, with the file that it meant when the program was built.
type CodeInclude struct {
	CodeHash string `col:"code_hash,key"`
	Includer string `col:"includer,key" doc:"The path of the file that has the directive. It is empty for the program's own source"`
	Name     string `col:"name,key"`
	Path     string `col:"path" doc:"The name again, for a header that the program gave from memory"`
	Source   string `col:"source" doc:"The file's text. Only one row of each path has it"`
}

// CodeIncludes is the table of them.
var CodeIncludes = NewTable[CodeInclude]("code_includes", "An `#include` directive of a program, with the file that it meant")
