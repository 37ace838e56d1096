package meter

import "fmt"

func openNVIDIA(config Config) Reader { return &nvidiaReader{helper: config.Helper} }

// nvidiaReader has the helper call NVML, so that a fault in the driver costs only these readings.
type nvidiaReader struct {
	helper func() (string, error)
	child  *child
	over   bool
}

func (n *nvidiaReader) Read() ([]Reading, error) {
	if n.over {
		return nil, nil
	}
	answer, err := n.ask()
	n.over = err != nil || answer.Last
	switch {
	case err != nil:
		return nil, Problem{Cause: fmt.Sprintf("NVIDIA's GPUs cannot be read: %v.", err), Fix: "Check that nvidia-smi lists them."}
	case answer.Problems != nil:
		return answer.Readings, answer.Problems[0]
	}
	return answer.Readings, nil
}

func (n *nvidiaReader) ask() (_ Answer, err error) {
	if n.child == nil {
		n.child, err = startChild(n.helper, "read")
		if err != nil {
			return Answer{}, err
		}
	}
	fmt.Fprintln(n.child.in) // if it has ended, next says how
	return n.child.next()
}

func (n *nvidiaReader) Close() {
	if n.child != nil {
		n.child.in.Close()
	}
}
