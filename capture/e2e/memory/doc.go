// Package memory holds the tests of the Memory Trace workflow, which runs through the agent, the recorder, the
// analysis and the commands. They record programs with known patterns on real drivers.
package memory
