package main

import (
	"fmt"

	"tracedeck/app"
	"tracedeck/capture/sources"
	"tracedeck/internal/option"
	"tracedeck/settings"
)

func writeOptions(p *page) {
	p.block("# Workflow options and settings")
	writeBuiltIns(p)
	writeModules(p)
	writeCounters(p)
	writeSettings(p)
}

func writeBuiltIns(p *page) {
	p.block("## Built-in workflows")
	p.table("Workflow", "Modules", "Purpose")
	for _, w := range app.Offer.BuiltIns() {
		p.row(w.Name, code(w.Modules...), w.Description)
	}
}

func writeModules(p *page) {
	p.block("## Modules")
	p.table("Module", "Records")
	for _, m := range app.Offer.Modules {
		p.row(code(m.Name), m.Help)
	}
	p.block("Set an option with `workflow edit NAME --option OPTION=VALUE`, or under `[options.MODULE]` in a\n" +
		"[workflow's file](workflows.md#the-workflow-file). Its flag overrides it for one `record` or `watch`.")
	p.table("Option", "Flag", "Default", "Values", "Meaning")
	for _, o := range app.Offer.Options() {
		p.row(code(o.Name), code("--"+o.FlagName()), code(o.Default), values(o), o.Help)
	}
}

func values(o option.Option) string {
	switch {
	case o.IsSwitch():
		return code("true", "false")
	case len(o.Choices) > 0:
		return code(o.Choices...)
	case o.Size:
		return "A size"
	case o.Max > 0:
		return fmt.Sprintf("%d to %d", o.Min, o.Max)
	case o.Folders:
		return "Folders, joined as in `PATH`"
	}
	return "Text"
}

func writeCounters(p *page) {
	p.block("## Portable counters")
	p.block("[`--counters`](counters.md) takes these names and presets.")
	p.table("Counter", "API", "Unit", "Meaning", "Presets")
	for _, c := range sources.All.PortableCounters() {
		p.row(code(c.Name), c.API, c.Unit, c.Meaning, code(c.Presets...))
	}
}

func writeSettings(p *page) {
	p.block("## Settings")
	p.block("These are the keys of `tracedeck settings` and its [file](settings.md).")
	p.table("Key", "Default", "Values", "Meaning")
	for _, f := range settings.Fields() {
		p.row(code(f.Name), code(f.Get(settings.Defaults())), code(f.Choices...), f.Help)
	}
}
