package report

import "tracedeck/capture/analysis"

// Views lists the views in the order that they have in the help and in the summary.
func Views() []View {
	return []View{
		{Name: summaryView, About: "the run at a glance", Table: summaryTable, Text: Summary},
		{Name: "findings", About: "what to fix, with evidence and remedies", Table: findingsTable, Text: writeFindings},
		{Name: "crash", About: "how far unfinished Vulkan work had come", Table: crashTable, Text: crashText, InSummary: 15},
		{Name: "frame-times", About: "percentiles of the frame time", Table: frameTimesTable, InSummary: 3},

		statsView("kernels", "device time by kernel", analysis.Kernels, 10),
		statsView("transfers", "device time and bandwidth by kind", analysis.Transfers, 5),
		statsView("calls", "host time by API function", analysis.Calls, 5),
		statsView("markers", "time by marker name", analysis.Markers, 5),

		{Name: "frames", About: "each frame's time and work", Table: framesTable},
		{Name: "events", About: "the tree of submits, labels, passes and commands", Table: eventsTable},
		{Name: "expensive", About: "the longest commands", Table: expensiveTable},
		{Name: "barriers", About: "device time by the stages of barriers", Table: barriersTable},
		{Name: "pipelines", About: "device time and registers by pipeline", Table: pipelinesTable},

		{Name: "counters", About: "the mean of each hardware counter, by kernel", Table: countersTable, InSummary: 10},
		{Name: "memory", About: "peak and leaked memory by heap", Table: memoryTable, InSummary: 5},
		{
			Name: "roofline", About: "kernels' operations and memory traffic against the device's peaks", Table: rooflineTable, InSummary: 10,
			Remark: "Only single- and double-precision arithmetic is counted: not half precision, integers or special functions.",
		},
		{
			Name: "occupancy", About: "kernels' registers, shared memory and theoretical occupancy", Table: occupancyTable,
			Remark: "A kernel with many named barriers may reach less: the driver does not say how many it has.",
		},
		{Name: "leaks", About: "leaked memory by call stack", Table: leaksTable, Text: leaksText},

		{Name: "scene", About: "ray-tracing acceleration structures", Table: ofScene(Structures), Text: sceneText},
		{Name: "instances", About: "the instances of the scene", Table: ofScene(Instances)},
		{Name: "geometries", About: "the geometries of the scene", Table: ofScene(Geometries)},
		{Name: "builds", About: "each build, update and copy of a structure", Table: ofScene(Builds)},
		{Name: "rays", About: "each trace-rays launch, with its rate", Table: raysTable},

		{Name: "energy", About: "the energy that each device used", Table: wholeSet(EnergyTable), InSummary: 10},
		{Name: "sensors", About: "the mean and extremes of each sensor", Table: wholeSet(SensorsTable), Text: sensorsText},

		{Name: "functions", About: "CPU samples by function", Table: functionsTable, InSummary: 10},
		{Name: "symbols", About: "the same, with inlined functions folded into their callers", Table: symbolsTable},
		{Name: "modules", About: "CPU samples by program and library", Table: modulesTable},
		{Name: "threads", About: "CPU samples and time on and off the processor by thread", Table: threadsTable},
	}
}
