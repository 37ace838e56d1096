package perf

// Refusal is the error for sampling that the kernel would not do.
type Refusal struct {
	Cause, Fix string
}

func (r *Refusal) Error() string { return r.Cause + "; " + r.Fix }
