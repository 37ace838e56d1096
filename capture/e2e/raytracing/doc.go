// Package raytracing holds the tests of the Raytracing workflow as a whole: real programs on a real driver, through
// the agent and the recorder to reports and exports.
package raytracing
