package program

import "slices"

// Heirs returns the processes that have inherited an entry of the environment which this process gave to a program.
// Unlike Family, it finds those whose parents have ended.
func Heirs(entry string) (heirs []Running) {
	for _, pid := range younger() {
		if env, _ := Environment(pid); !slices.Contains(env, entry) {
			continue
		}
		if heir, err := Describe(pid); err == nil {
			heirs = append(heirs, heir)
		}
	}
	return heirs
}
