// Command tracedeck is the command line. It links no window system, so it runs on a GPU server.
package main

import (
	"os"

	"tracedeck/app"
	"tracedeck/app/cli"
)

func init() { app.Init() }

func main() {
	os.Exit(cli.Main())
}
