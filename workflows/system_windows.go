package workflows

import "strings"

// notInNames holds the characters that a macro's value may not bring into a file's name.
const notInNames = `/\<>:"|?*`

func foldName(name string) string { return strings.ToLower(name) }
