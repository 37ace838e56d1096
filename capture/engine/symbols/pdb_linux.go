package symbols

// askSystem knows nothing here: only Windows reads PDB files.
func askSystem(_ string, addresses []uint64) [][]Frame { return make([][]Frame, len(addresses)) }
