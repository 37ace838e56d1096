package analysis

import (
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
)

// function is an API's description of a function, ready for reading its calls.
type function struct {
	api.Function
	of trace.Str // the API
	// object is the same pointer for all the functions of one kind of object.
	object *api.Object

	queue, blocking, handle, bytes, code, options arg
}

// arg finds one argument among a call's values, and remembers where it was.
type arg struct {
	name   string
	format trace.Str
	index  int
}

// functionIndex describes each function once. It finds one by indexing with its name, which is faster than hashing.
type functionIndex struct {
	apis    *api.Set
	byName  [][]*function
	objects map[api.Object]*api.Object
}

func newFunctionIndex(t *trace.Trace, apis *api.Set) *functionIndex {
	return &functionIndex{apis: apis, byName: make([][]*function, t.StrLimit()), objects: map[api.Object]*api.Object{}}
}

func (x *functionIndex) of(c *trace.Call) *function {
	for _, f := range x.byName[c.Name] {
		if f.of == c.API {
			return f
		}
	}
	described := x.apis.Function(c.API, c.Name)
	if x.objects[described.Object] == nil {
		x.objects[described.Object] = &described.Object
	}
	args := described.Args
	f := &function{
		Function: described, of: c.API, object: x.objects[described.Object],
		queue: arg{name: args.Queue}, blocking: arg{name: args.Blocking},
		handle: arg{name: args.Handle}, bytes: arg{name: args.Bytes},
		code: arg{name: args.Code}, options: arg{name: args.Options},
	}
	x.byName[c.Name] = append(x.byName[c.Name], f)
	return f
}

// callBlock is a block of calls with the description of each one's function.
type callBlock struct {
	trace.Block[trace.Call]
	t         *trace.Trace
	apis      *api.Set
	functions []*function
	err       error
}

// arg returns an argument of a call, or false if the capture does not have it.
func (b *callBlock) arg(row int, a *arg) (int64, bool) {
	format := b.Rows[row].ArgFormat
	if a.name == "" || format == 0 || b.err != nil {
		return 0, false
	}
	if a.format != format && a.name != api.FirstArg {
		a.format = format
		a.index = trace.ArgIndex(b.t.Text(format), a.name)
	}
	if a.index < 0 {
		return 0, false
	}
	var args trace.Args
	args, b.err = b.Args(row)
	if a.index >= len(args.Values()) {
		return 0, false
	}
	return args.Values()[a.index], true
}

// succeeded reports whether a call returned without an error.
func (b *callBlock) succeeded(c *trace.Call) bool { return c.EndNS != trace.Null && !b.apis.Failed(c) }
