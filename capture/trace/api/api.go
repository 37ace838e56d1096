// Package api says what an API's calls mean to the analysis: which wait, launch, build, create and release, and which
// results are errors. A source or an importer fills in a Calls, and a capture stores the part of it that applies. So a
// capture can be analysed, merged and shown by a build that has never heard of its API.
//
// The JSON names and the values of the roles are part of the file format.
package api

import "slices"

// Calls describes one API.
type Calls struct {
	// API is the name in a capture's api columns.
	API    string `json:"api"`
	Errors Errors `json:"errors,omitzero"`
	// Causes gives the usual cause of an error and its remedy, by the error's name.
	Causes map[string]string `json:"causes,omitempty"`
	// Lanes is the number of work-items that run in step on every device of the API, or zero.
	Lanes int64 `json:"lanes,omitempty"`
	// Group is the API's word for a work-group, if it has another.
	Group string `json:"group,omitempty"`
	// Functions says what each function does, by its name.
	Functions map[string]Function `json:"functions,omitempty"`
	// Describe, if set, does that for the functions which are not listed.
	Describe func(name string) Function `json:"-"`
}

// Errors tells errors from other results. In the zero value, they are the negative ones.
type Errors struct {
	// Positive is set if results above zero are errors too.
	Positive bool `json:"positive,omitempty"`
	// Except lists results that look like errors and only report a state, such as "not ready".
	Except []int64 `json:"except,omitempty"`
}

// Include reports whether a result is an error.
func (e Errors) Include(result int64) bool {
	return (result < 0 || result > 0 && e.Positive) && !slices.Contains(e.Except, result)
}

// Role is a set of things that a function does.
type Role uint

// The roles.
const (
	Submits      Role = 1 << iota // gives a device work of any kind
	Launches                      // that work is dispatches
	Waits                         // does nothing but wait for a device
	NeedsWait                     // involves the host in the device's work, so a wait next to it may be needed
	SharesMemory                  // lets the host read the device's results without a call
	Builds                        // compiles a program
)

// Function describes one function. The zero value does nothing that the analysis looks at.
type Function struct {
	Role Role `json:"role,omitempty"`
	Args Args `json:"args,omitzero"`
	// References is 1 if the function gives the caller a reference to the Object in Args.Handle, and -1 if it takes one.
	References int64  `json:"references,omitempty"`
	Object     Object `json:"object,omitzero"`
	// Answer is an error that only answers a question, as "no such device" does.
	Answer int64 `json:"answer,omitempty"`
	// Deprecated says since when the function is, and Instead what replaces it.
	Deprecated string `json:"deprecated,omitempty"`
	Instead    string `json:"instead,omitempty"`
}

// Args names the arguments that the analysis reads, as the calls record them. "" is one that the function lacks.
type Args struct {
	// Queue is where a launch goes.
	Queue string `json:"queue,omitempty"`
	// Blocking is not zero when a transfer is complete on return.
	Blocking string `json:"blocking,omitempty"`
	// Handle is the object that is created, released or built, and Bytes its size.
	Handle string `json:"handle,omitempty"`
	Bytes  string `json:"bytes,omitempty"`
	// Code identifies the source of the program in Handle, and Options says how it is built.
	Code    string `json:"code,omitempty"`
	Options string `json:"options,omitempty"`
}

// FirstArg stands for a call's first argument, whatever its name.
const FirstArg = "#0"

// Object is a kind of object that a program must release.
type Object struct {
	One  string `json:"one"`
	Many string `json:"many"`
	// Release is the function that does that.
	Release string `json:"release"`
	// Memory is set if the object holds memory of the device.
	Memory bool `json:"memory,omitempty"`
}
