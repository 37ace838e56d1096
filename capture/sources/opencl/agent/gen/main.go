// Command gen turns the table of OpenCL functions on its standard input into their C wrappers.
package main

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
)

// drivers must equal TD_CL_DRIVERS. A wrapper is told which driver it stands for by being that driver's copy.
const drivers = 6

func main() {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	functions, err := parse(string(text))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("// Code generated from calls.txt. DO NOT EDIT.\n#include \"opencl/agent/opencl.h\"")
	fmt.Printf("_Static_assert(TD_CL_DRIVERS == %d, \"gen and opencl.h disagree\");\n", drivers)
	fmt.Println("struct td_cl_extensions {")
	for _, f := range functions {
		if f.table == "extensions" {
			fmt.Printf("    %s (CL_API_CALL *%s)(%s);\n", f.returns, f.name, cmp.Or(f.declarations(), "void"))
		}
	}
	fmt.Println("};\nstatic struct td_cl_extensions td_cl_extensions[TD_CL_DRIVERS];")
	for _, f := range functions {
		f.printWrapper()
		f.printEntries()
	}
	printIndex(functions, "dispatch", "cl_icd_dispatch")
	printIndex(functions, "extensions", "struct td_cl_extensions")
	fmt.Println("void **td_cl_extension_slot(int driver, size_t offset) {")
	fmt.Println("    return (void **)((char *)&td_cl_extensions[driver] + offset);\n}")
}

func join[T any](items []T, separator string, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, separator)
}

func (f *function) declarations() string {
	return join(f.parameters, ", ", func(p parameter) string { return p.declaration })
}

func (f *function) names() string {
	return join(f.parameters, ", ", func(p parameter) string { return p.name })
}

// prepend puts an item before a list that may be empty.
func prepend(first, list string) string { return strings.TrimSuffix(first+", "+list, ", ") }

// keyword is "return " for a function that has something to return.
func (f *function) keyword() string {
	if f.returns == "void" {
		return ""
	}
	return "return "
}

func (f *function) printWrapper() {
	table := map[string]string{"dispatch": "cl_icd_dispatch", "extensions": "struct td_cl_extensions"}[f.table]
	line := func(format string, values ...any) { fmt.Printf("    "+format+"\n", values...) }
	fmt.Printf("\n__attribute__((noinline)) static %s wrap_%s(%s) {\n",
		f.returns, f.name, prepend("const "+table+" *next", f.declarations()))
	line("static struct td_function function = {.api = TD_API_OPENCL, .name = %q, .format = %q};", f.name,
		join(append(f.known, f.late...), " ", func(a argument) string { return a.name + "=%" + a.verb }))
	if f.has("errcode") {
		line("cl_int own_errcode = CL_SUCCESS;\n    if (!errcode) errcode = &own_errcode;")
	}
	for _, statement := range f.before {
		line("%s;", statement)
	}
	wanted := strings.Join(append([]string{"td_armed(TD_API_OPENCL)"}, f.also...), " || ")
	line("struct td_call call = {0};")
	line("if (%s) td_call_begin(&call, &function, (const uint64_t[]){%s}, %d, %d);", wanted,
		cmp.Or(join(f.known, ", ", func(a argument) string { return "(uint64_t)(" + a.expression + ")" }), "0"),
		len(f.known), len(f.known)+len(f.late))

	invocation, status := "next->"+f.name+"("+f.names()+")", "CL_SUCCESS"
	if f.via != "" {
		invocation = f.via + "(" + prepend("next", f.names()) + ")"
	}
	if f.returns != "void" {
		invocation = f.returns + " result = " + invocation
	}
	if f.returns == "cl_int" {
		status = "result"
	} else if f.has("errcode") {
		status = "*errcode"
	}
	line("%s;\n    cl_int status = %s;", invocation, status)
	line("if (td_call_returned(&call)) {")
	for i, a := range f.late {
		line("    if (status == CL_SUCCESS) td_call_args(&call)[%d] = (uint64_t)(%s);", len(f.known)+i, a.expression)
	}
	line("    td_call_end(&call, status);\n    }")
	for _, statement := range f.memory {
		line("if (td_unlikely(%s) && status == CL_SUCCESS) %s;", f.memoryWhen, statement)
	}
	for _, statement := range f.after {
		line("%s;", statement)
	}
	if f.returns != "void" {
		line("return result;")
	}
	fmt.Println("}")
}

// printEntries prints what the loader calls. A function with nothing to track jumps straight to the driver while
// nothing is recorded.
func (f *function) printEntries() {
	for driver := range drivers {
		next := fmt.Sprintf("td_cl_%s[%d]", f.table, driver)
		body := f.keyword() + "wrap_" + f.name + "(" + prepend("&"+next, f.names()) + ");"
		if f.via == "" && f.before == nil && f.after == nil {
			body = fmt.Sprintf("if (td_armed(TD_API_OPENCL) | %s) %s else %s%s.%s(%s);", cmp.Or(f.memoryWhen, "0"), body, f.keyword(), next, f.name, f.names())
		}
		fmt.Printf("static %s CL_API_CALL enter%d_%s(%s) { %s }\n",
			f.returns, driver, f.name, cmp.Or(f.declarations(), "void"), body)
	}
}

func printIndex(functions []*function, table, structure string) {
	fmt.Printf("\nconst struct td_cl_entry td_cl_%s_entries[] = {\n", table)
	for _, f := range functions {
		if f.table != table {
			continue
		}
		fmt.Printf("    {%q, offsetof(%s, %s), {", f.name, structure, f.name)
		for driver := range drivers {
			fmt.Printf("(void *)enter%d_%s, ", driver, f.name)
		}
		fmt.Println("}},")
	}
	fmt.Println("    {0},\n};")
}
