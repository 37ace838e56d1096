package meter

// openers holds a function for each kind of reader, which returns nil if there is nothing for it to read. It must be
// quick.
var openers = []func(Config) Reader{openMachine, openTarget}
