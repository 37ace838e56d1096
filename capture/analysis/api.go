package analysis

import "tracedeck/capture/trace"

// api is all that the rules know about one GPU API. A file of its own adds one to apis.
type api struct {
	// failed tells an error from a success or a mere status.
	failed func(result int64) bool
	// describe says what the function of a name does.
	describe func(name string) function
	// causes gives the usual cause of an error and its remedy, by the error's name.
	causes map[string]string
	// lanes is the number of work-items that run in step on every device of the API, or zero.
	lanes int64
	// group is the API's word for a work-group.
	group string
}

var apis = map[trace.Str]*api{
	trace.APIOpenCL: &openCL,
	trace.APIVulkan: &vulkan,
	trace.APICUDA:   &cuda,
	trace.APIHIP:    &hip,
}

// unknownAPI stands for any API that apis lacks.
var unknownAPI = api{
	failed:   negative,
	describe: func(string) function { return function{} },
	group:    "work-group",
}

func negative(result int64) bool { return result < 0 }

func apiOf(name trace.Str) *api {
	if known, ok := apis[name]; ok {
		return known
	}
	return &unknownAPI
}

// Failed reports whether a call returned an error. It needs the api and result columns.
func Failed(c *trace.Call) bool {
	return c.Result != 0 && c.Result != trace.Null && apiOf(c.API).failed(c.Result)
}

// role is a set of things that a function does.
type role uint

const (
	submits      role = 1 << iota // gives a device work of any kind
	launches                      // that work is dispatches
	waits                         // does nothing but wait for a device
	needsWait                     // involves the host in the device's work, so a wait next to it may be needed
	sharesMemory                  // lets the host read the device's results without a call
	builds                        // compiles a program
)

// function describes one function of an API. An arg without a name is one that the function does not have.
type function struct {
	role role
	// queue is where a launch goes, and blocking is not zero when a transfer is complete on return.
	queue, blocking arg
	// references is 1 if the function gives the caller a reference to the object in handle, and -1 if it takes one.
	references int64
	object     *objectKind
	handle     arg
	bytes      arg
	// code identifies the source of the program in handle, and options says how it is built.
	code, options arg
	// answer is an error that only answers a question, as "no such device" does.
	answer int64
	// deprecated says since when the function is, and instead what replaces it.
	deprecated, instead string
}

// objectKind is a kind of object that a program must release.
type objectKind struct {
	one, many, release string
	memory             bool
}

// arg finds one argument among a call's values, and remembers where it was.
type arg struct {
	name   string
	format trace.Str
	index  int
}

// firstArg is the name that stands for a call's first argument.
const firstArg = "#0"

// callBlock is a block of calls with the description of each one's function.
type callBlock struct {
	trace.Block[trace.Call]
	t         *trace.Trace
	functions []*function
	err       error
}

// arg returns an argument of a call, or false if the capture does not have it.
func (b *callBlock) arg(row int, a *arg) (int64, bool) {
	format := b.Rows[row].ArgFormat
	if a.name == "" || format == 0 || b.err != nil {
		return 0, false
	}
	if a.format != format {
		if a.format, a.index = format, 0; a.name != firstArg {
			a.index = trace.ArgIndex(b.t.Text(format), a.name)
		}
	}
	if a.index < 0 {
		return 0, false
	}
	var args trace.Args
	if args, b.err = b.Args(row); a.index >= len(args.Values()) {
		return 0, false
	}
	return args.Values()[a.index], true
}

// succeeded reports whether a call returned without an error.
func succeeded(c *trace.Call) bool { return c.EndNS != trace.Null && !Failed(c) }
