package self

// path names this program even after an upgrade has replaced its file.
func path() string { return "/proc/self/exe" }
