// Gen writes the wrappers of the Vulkan layer. It reads the preprocessed vulkan_core.h on its standard input, so the
// wrappers are those of the headers that the agent is built with, and takes their hooks from tables like calls.txt.
//
// Usage: gen OUTPUT TABLE... writes OUTPUT.h and OUTPUT.c.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run(output string, tables []string) error {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	api := parseHeader(string(text))
	if len(api.functions) == 0 {
		return errors.New("the Vulkan headers are missing: install libvulkan-dev")
	}
	for _, table := range tables {
		if err := api.readTable(table); err != nil {
			return err
		}
	}
	var header, source bytes.Buffer
	api.writeHeader(&header)
	api.writeSource(&source)
	return errors.Join(os.WriteFile(output+".h", header.Bytes(), 0o644), os.WriteFile(output+".c", source.Bytes(), 0o644))
}
