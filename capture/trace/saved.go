package trace

import (
	"bytes"
	"fmt"
	"slices"
)

// MetaStepped is "1" when the program was made to wait at its dispatches, so that the gaps between them are not its own.
const MetaStepped = "stepped"

// Simulator is the name of the device whose times are all simulated.
const Simulator = "Oclgrind Simulator"

// SavedDispatch is a dispatch whose arguments and buffers were saved.
type SavedDispatch struct {
	Dispatch     ID     `col:"dispatch_id,ref=dispatches,key"`
	Dimensions   int64  `col:"dimensions"`
	GlobalOffset string `col:"global_offset"`
}

// The kinds of saved argument.
const (
	ArgumentValue   = "value"
	ArgumentLocal   = "local"
	ArgumentBuffer  = "buffer"
	ArgumentImage   = "image"
	ArgumentSampler = "sampler"
)

// SavedArgument is one argument of a saved dispatch.
type SavedArgument struct {
	Dispatch ID     `col:"dispatch_id,ref=dispatches,key"`
	Index    int64  `col:"idx,key"`
	Name     string `col:"name"`
	Type     string `col:"type"`
	Kind     string `col:"kind" doc:"value, local, buffer, image or sampler"`
	Bytes    int64  `col:"bytes"`
	Before   string `col:"before" doc:"Names the contents. It equals after when the contents do"`
	After    string `col:"after" doc:"NULL if the dispatch did not finish"`
	Storage  int64  `col:"storage" doc:"The idx of the first argument that is a view of the same memory"`
	Origin   int64  `col:"origin" doc:"Its offset in that memory"`
	Flags    int64  `col:"flags" doc:"Those that the memory object was created with"`
	// Shape is a JSON array, in OpenCL's numbers: an image's object type, channel order, channel type, width, height and
	// depth or layers, or a sampler's normalisation, addressing mode and filter.
	Shape string `col:"shape"`
}

type savedPiece struct {
	Content string `col:"content,key"`
	Offset  int64  `col:"offset,key"`
	Packed  []byte `col:"packed"`
}

// KernelFault says where in the source a finding of the Check workflow is.
type KernelFault struct {
	Rule     string `col:"rule"`
	Kernel   string `col:"kernel"`
	CodeHash string `col:"code_hash"`
	File     string `col:"file" doc:"NULL unless it is an included file"`
	Line     int64  `col:"line"`
	Column   int64  `col:"col"`
	WorkItem string `col:"work_item" doc:"The global id of one that shows the fault in that dispatch, as X,Y,Z"`
	Dispatch ID     `col:"dispatch_id,ref=dispatches"`
	Message  string `col:"message" doc:"That of the finding"`
}

// The tables of checked and saved kernels.
var (
	SavedDispatches = NewTable[SavedDispatch]("saved_dispatches", "A dispatch whose arguments and buffers were saved")
	SavedArguments  = NewTable[SavedArgument]("saved_arguments", "One argument of a saved dispatch")
	KernelFaults    = NewTable[KernelFault]("kernel_faults", "Where in the source a finding of the Check workflow is")
	savedPieces     = NewPrivateTable[savedPiece]("saved_pieces")
)

// PutContent stores a piece of the content with a name.
func (w *Writer) PutContent(name string, offset int64, piece []byte) {
	savedPieces.Put(w, savedPiece{name, offset, compressor().EncodeAll(piece, nil)})
}

// Content returns a saved content, which must have the given size.
func (t *Trace) Content(name string, size int64) ([]byte, error) {
	pieces, err := savedPieces.Find(t, "content", name)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pieces, func(a, b savedPiece) int { return int(a.Offset - b.Offset) })
	var plain [][]byte
	var total int64
	for _, piece := range pieces {
		if piece.Offset != total || total > size {
			break
		}
		unpacked, err := decompressor().DecodeAll(piece.Packed, nil)
		if err != nil {
			return nil, t.store.damaged(err)
		}
		plain, total = append(plain, unpacked), total+int64(len(unpacked))
	}
	if total != size {
		return nil, fmt.Errorf("the capture holds only %d of its %d bytes: the rest was dropped, or is past the size limit", total, size)
	}
	return bytes.Join(plain, nil), nil
}
