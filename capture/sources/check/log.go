package check

import (
	"bufio"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// ownSource is Oclgrind's name for the text that a program was created from.
const ownSource = "input.cl"

// report is one message of Oclgrind's log.
type report struct {
	offset  int64
	heading string
	kernel  string
	// arrivals says how many work-items reached a barrier that not all did.
	arrivals string
	sites    []site
}

// site is who did something, and where. A race has two.
type site struct {
	place
	column int64
	// item is a work-item's global id, or else group that of a work-group.
	item, group string
	writes      bool
}

// place is a line of the program's own source, or of an included file. Line 0 is unknown.
type place struct {
	file string
	line int64
}

var (
	placeLine  = regexp.MustCompile(`^At line (\d+) \(column (\d+)\) of (.*):$`)
	entityLine = regexp.MustCompile(
		`^(?:Entity|First entity|Second entity|Work-item|Work-group): +(?:Global\(([\d,]+)\).*?)?(?:Group)?\(([\d,]+)\)$`)
)

// readLog calls visit for each message. One starts in the first column, and its details are indented by a tab.
func readLog(log io.Reader, visit func(*report)) error {
	lines := bufio.NewReader(log)
	var current report
	var pending site
	var offset int64
	afterHeading := false
	for {
		whole, err := lines.ReadString('\n')
		line, isDetail := strings.CutPrefix(strings.TrimSuffix(whole, "\n"), "\t")
		isHeading := !isDetail && line != ""
		startsMessage := isHeading && !afterHeading
		if (startsMessage || err != nil) && current.heading != "" {
			if current.sites == nil {
				current.sites = []site{pending}
			}
			visit(&current)
		}
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case isHeading && afterHeading:
			current.heading += ": " + line
		case isHeading:
			current = report{offset: offset, heading: line}
			pending = site{}
		default:
			current.addDetail(line, &pending)
		}
		offset += int64(len(whole))
		afterHeading = isHeading
	}
}

func (r *report) addSite(pending *site) {
	r.sites = append(r.sites, *pending)
	*pending = site{}
}

// addDetail gathers a site in pending, until its place completes it.
func (r *report) addDetail(line string, pending *site) {
	switch {
	case strings.HasPrefix(line, "  "):
		pending.writes = pending.writes || strings.HasPrefix(line, "  store ")
	case strings.HasPrefix(line, "Kernel:"):
		r.kernel = strings.TrimSpace(strings.TrimPrefix(line, "Kernel:"))
	case strings.HasPrefix(line, "Only "):
		r.arrivals = line
	case strings.HasPrefix(line, "Debugging information not available"):
		r.addSite(pending)
	case strings.HasPrefix(line, "At line "):
		if found := placeLine.FindStringSubmatch(line); found != nil {
			pending.line, _ = strconv.ParseInt(found[1], 10, 64) // one that is too large is unknown
			pending.column, _ = strconv.ParseInt(found[2], 10, 64)
			if found[3] != ownSource {
				pending.file = found[3]
			}
			r.addSite(pending)
		}
	default:
		if found := entityLine.FindStringSubmatch(line); found != nil {
			*pending = site{item: found[1], group: found[2]}
		}
	}
}
