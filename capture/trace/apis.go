package trace

// APIDescription says what the calls of one API mean, as package api writes it. A merged capture may have several of
// one API, each with some of its functions.
type APIDescription struct {
	JSON string `col:"description"`
}

// APIDescriptions is empty in captures from before it was added.
var APIDescriptions = NewPrivateTable[APIDescription]("apis")
