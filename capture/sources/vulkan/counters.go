package vulkan

// Statistic is a pipeline statistic, under the name that it has in the counters table.
type Statistic struct{ Name, Unit, Meaning string }

// Statistics lists those that the layer reads. They are read all together.
var Statistics = []Statistic{
	{"compute_invocations", "invocations", "runs of the compute shader in a dispatch"},
	{"input_vertices", "vertices", "vertices that a draw's input assembly read"},
	{"input_primitives", "primitives", "points, lines or triangles that a draw's input assembly made"},
	{"vertex_invocations", "invocations", "runs of the vertex shader in a draw"},
	{"clipping_invocations", "primitives", "primitives of a draw that reached clipping"},
	{"clipping_primitives", "primitives", "primitives of a draw that came out of clipping"},
	{"fragment_invocations", "invocations", "runs of the fragment shader in a draw"},
}
