// Tracedeck-panel is the desktop front end. It opens the captures that its arguments name.
package main

import (
	"flag"
	"fmt"
	"os"

	"tracedeck/app"
	"tracedeck/ui"
)

func init() { app.Init() }

func main() {
	version := flag.Bool("version", false, "print the version and exit")
	flag.Usage = func() {
		fmt.Fprintln(flag.CommandLine.Output(),
			"Usage: tracedeck-panel [FILE...]\n\nShows the panel, with each capture or other profiler's file in a tab.")
		flag.PrintDefaults()
	}
	flag.Parse()
	if *version {
		fmt.Println("tracedeck-panel version", app.Version)
	} else if err := ui.Run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "tracedeck-panel:", err)
		os.Exit(2)
	}
}
