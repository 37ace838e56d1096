package program

import "tracedeck/internal/self"

// Roles is empty, since a program can be started suspended here.
func Roles() []self.Role { return nil }
