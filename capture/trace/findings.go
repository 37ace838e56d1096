package trace

// Finding is something in the capture that deserves the reader's attention. Ids put the gravest first.
type Finding struct {
	ID       ID     `col:"id,key"`
	Rule     string `col:"rule"`
	Severity string `col:"severity" doc:"error, warning or info"`
	Message  string `col:"message" doc:"What is wrong, in one sentence"`
	Evidence string `col:"evidence" doc:"The measurements behind the message, and what stake_ns adds up"`
	Remedy   string `col:"remedy"`
	StakeNS  int64  `col:"stake_ns,duration" doc:"The most time that mending it can save. NULL for a fault that costs no time"`
	Count    int64  `col:"count" doc:"How many times the fault occurred"`
}

// The severities of a finding.
const (
	SeverityError   = "error"   // the program did something wrong
	SeverityWarning = "warning" // it loses time or memory
	SeverityInfo    = "info"    // it is worth knowing
)

// FindingEvent links a finding to an event that shows it. A finding links to its first or worst few.
type FindingEvent struct {
	Finding ID     `col:"finding_id,ref=findings"`
	Table   string `col:"event_table" doc:"The table that holds the event"`
	Event   ID     `col:"event_id,ref=*" doc:"Its id there"`
	Name    string `col:"name"`
	StartNS int64  `col:"start_ns,moment"`
	EndNS   int64  `col:"end_ns,moment"`
}

// The tables of findings.
var (
	Findings      = NewTable[Finding]("findings", "A finding, the gravest first")
	FindingEvents = NewTable[FindingEvent]("finding_events", "An event that shows a finding")
)
