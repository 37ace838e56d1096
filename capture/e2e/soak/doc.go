// Package soak holds the tests that kill programs and recorders at random moments, for every API and in hard
// circumstances. "make test" makes a few runs of them, and "make soak" a thousand.
package soak
