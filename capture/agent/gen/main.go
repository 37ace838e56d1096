// Gen writes the C wrappers of an API. It knows no API: tables say which functions there are and what their wrappers
// do, and a template says how the wrappers are laid out and found.
//
//	gen [-header FILE] -o OUTPUT TEMPLATE TABLE...
//
// # Tables
//
// A table is a list of blocks: a heading, and clauses that are indented by four spaces. A line that is indented by
// eight continues the one before. Blocks apply in the order in which they are written. These headings choose functions:
//
//	TYPE NAME(PARAMETERS)  declares one. A parameter that ends in a verb is recorded: :x in hex, :u unsigned,
//	                       :d signed, :e as a named constant and :s as a string
//	NAME...                those with any of these names, in which * and ? are patterns
//	like REGEXP            those whose prototypes match. The clauses may use its first group as $1
//
// These hold for all the tables:
//
//	NAME = PARAMETERS      lets prototypes use a name for some parameters
//	clause NAME WORD...    defines a clause by those under it, which use each word as $WORD. The last takes the rest
//	functions REGEXP       declares functions from the preprocessed header. The groups are type, name and parameters
//	types VERB REGEXP      records the parameters of those whose types are the first group of a match in the header
//	suffixes WORD...       lets a name also stand for itself with one of these added
//
// The clauses, in the order in which a wrapper runs them, are:
//
//	before STATEMENT             runs in a recording or not, like all statements
//	also CONDITION               records the call even though the agent is not armed
//	argument NAME:VERB VALUE     records one more value, which is known on entry
//	instead EXPRESSION           makes the call in place of $call
//	output NAME:VERB VALUE       records a value that is read only if the status is zero
//	returns PARAMETER            is an output named "returned" of what the parameter points to, if "types" covers that
//	success STATEMENT            runs if $succeeded holds
//	after STATEMENT              runs last
//
// Their C sees the parameters and `call`, which is a struct td_call. After the call it also sees `result` and `status`.
// Three more clauses prepare them:
//
//	reserve NAME...              adds "_" to the parameters with these names
//	first NAME                   renames the first parameter
//	set NAME TEXT                gives $NAME a meaning in this function's clauses and to the template
//
// $name and $arguments are set for every function. The tables must set $api, $function (a pointer to its td_function)
// and $call. They may set $status, $succeeded, and the functions $begin and $end, which record the call.
//
// # Templates
//
// A template is one of package text/template, whose dot is an [api].
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"text/template"
)

func main() {
	header := flag.String("header", "", "the API's header, preprocessed")
	output := flag.String("o", "", "the file to write")
	flag.Parse()
	if err := run(*header, *output, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run(header, output string, inputs []string) error {
	if output == "" || len(inputs) < 2 {
		return errors.New("give -o OUTPUT, a template and at least one table")
	}
	layout, err := template.ParseFiles(inputs[0])
	if err != nil {
		return err
	}
	api, err := readAPI(header, inputs[1:])
	if err != nil {
		return err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "// Code generated from the tables in %s. DO NOT EDIT.\n", filepath.Dir(inputs[0]))
	if err := layout.Execute(&text, api); err != nil {
		return err
	}
	return os.WriteFile(output, text.Bytes(), 0o644)
}
