package meter

// HoldClocks changes nothing on Windows, and says so.
func HoldClocks(func() (string, error), string) (held Answer, release func() []Problem) {
	refusal := Problem{Cause: "The clocks were not made stable: that works only on Linux."}
	return Answer{Problems: []Problem{refusal}}, func() []Problem { return nil }
}

// RestoreClocks has nothing to do.
func RestoreClocks(func() (string, error), string) Answer { return Answer{} }

// ClocksAbandoned is always false.
func ClocksAbandoned(string) bool { return false }
