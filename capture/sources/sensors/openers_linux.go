package sensors

// openers holds a function for each kind of source, which returns nil if there is nothing for it to read. It must be
// quick.
var openers = []func(Config) Source{openCPU, openRAPL, openGPUs, openNVIDIA, openTarget}
