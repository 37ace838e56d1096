package self

import "os"

func path() string {
	executable, _ := os.Executable() // starting it reports the failure
	return executable
}
