// Package windows holds the tests of the Windows build. They run on Linux: they drive both programs under Wine, on
// PoCL, and read the captures with the Linux build's code.
package windows
