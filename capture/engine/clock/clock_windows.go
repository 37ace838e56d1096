package clock

// discipline knows nothing: Windows publishes no bound on the error of its time of day.
func discipline() (errorNS, driftPPB int64, kept bool) { return 0, 0, false }
