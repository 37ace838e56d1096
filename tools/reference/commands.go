package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app/cli"
)

const helpWidth = 120

func writeCommands(p *page) {
	p.block("# Commands and flags")
	p.block("This is each command's `--help`. A command exits with 2 on an error, except [`record`](record.md).\n" +
		"`tracedeck --version` names the build, and `tracedeck completion SHELL` prints a completion script.")
	commands := visible(cli.Root())
	p.table("Command", "Does")
	for _, cmd := range commands {
		p.row(fmt.Sprintf("[%s](#%s)", code(cmd.Name()), cmd.Name()), cmd.Short)
	}
	for _, cmd := range commands {
		writeCommand(p, cmd, "##")
	}
}

func writeCommand(p *page, cmd *cobra.Command, heading string) {
	p.block(heading + " " + strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" "))
	parts := []string{cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short)}
	if cmd.HasAvailableLocalFlags() {
		parts = append(parts, "Flags:\n"+cmd.LocalFlags().FlagUsagesWrapped(helpWidth))
	}
	if cmd.HasAvailableInheritedFlags() {
		parts = append(parts, "Inherited flags:\n"+cmd.InheritedFlags().FlagUsagesWrapped(helpWidth))
	}
	if cmd.HasExample() {
		parts = append(parts, "Examples:\n"+cmd.Example)
	}
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	p.block("```\n" + strings.Join(parts, "\n\n") + "\n```")
	for _, child := range visible(cmd) {
		writeCommand(p, child, heading+"#")
	}
}

func visible(parent *cobra.Command) (children []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			children = append(children, cmd)
		}
	}
	return children
}
