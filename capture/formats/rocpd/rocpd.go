// Package rocpd reads the SQLite database that rocprofv3 writes by default. Its tables have a suffix that differs
// from file to file and a layout that differs from release to release, so this reads the views that come with them.
package rocpd

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/go-json-experiment/json"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/rocm"
	"tracedeck/capture/trace"
)

// Detect reports whether a file is a rocpd database.
func Detect(s *ingest.Source) bool {
	for table := range s.Tables {
		if strings.HasPrefix(table, "rocpd_kernel_dispatch") {
			return true
		}
	}
	return false
}

// local identifies something by a number that is unique within one of the runs that a file may merge.
type local struct {
	guid string
	id   int64
}

type reader struct {
	b          *ingest.Builder
	path       string
	gpus       map[local]ingest.Device // by absolute index
	dispatches map[dispatchKey]trace.ID
	counters   rocm.Sums
}

type dispatchKey struct {
	process trace.ID
	id      int64
}

// Import reads a file.
func Import(b *ingest.Builder, s *ingest.Source) error {
	if !s.Tables["kernels"] {
		return fmt.Errorf(`%s is a rocpd database without its "kernels" view; rocprofv3 may have been stopped while writing it`, s.Path)
	}
	r := &reader{b: b, path: s.Path, gpus: map[local]ingest.Device{}, dispatches: map[dispatchKey]trace.ID{}}
	counters := ingest.From("counters_collection", "guid pid dispatch_id counter_name value", r.counter)
	if !s.Tables["counters_collection"] {
		counters = ingest.From("kernel_pmc_events", "guid pid dispatch_id pmc_name pmc_value", r.counter)
	}
	// The correlation number that rocprofv3's CSV files show is called stack_id here.
	const event = "guid pid start end stack_id "
	return b.Database(s, func(db *ingest.Database) error {
		defer r.counters.Flush(b)
		return db.Read(
			ingest.From("processes", "guid pid hostname command", r.describeProcess),
			ingest.From("threads", "guid pid tid name", func(row ingest.Row) { b.NameThread(r.process(row).ID, row.Int(2), row.Text(3)) }),
			ingest.From("rocpd_info_agent", "guid absolute_index type_index product_name name extdata", r.agent),
			ingest.From("regions", event+"tid category name extdata", r.region),
			ingest.From("samples", "guid pid timestamp timestamp stack_id tid category name extdata", r.sample),
			ingest.From("kernels", event+"agent_abs_index|agent_absolute_index stream_id queue_id dispatch_id name "+
				"grid_x grid_y grid_z workgroup_x workgroup_y workgroup_z "+
				"vgpr_count|arch_vgpr_count sgpr_count lds_size|lds_block_size scratch_size", r.kernel),
			ingest.From("memory_copies", event+"dst_agent_abs_index|dst_agent_absolute_index "+
				"src_agent_abs_index|src_agent_absolute_index stream_id name size", r.copy),
			counters,
		)
	})
}

// process reads the first two columns.
func (r *reader) process(row ingest.Row) *trace.Process {
	return r.b.Process(r.path+row.Text(0), row.Int(1))
}

func (r *reader) describeProcess(row ingest.Row) {
	p := r.process(row)
	if program, _, _ := strings.Cut(row.Text(3), " "); program != "" {
		p.Name = path.Base(program)
	}
	p.Host = row.Text(2)
	r.b.SetMeta(trace.MetaCommand, row.Text(3))
}

func (r *reader) agent(row ingest.Row) {
	extra := struct {
		Domain   int64 `json:"domain"`
		Location int64 `json:"location_id"`
		WaveSize int64 `json:"wave_front_size"`
	}{}
	_ = json.Unmarshal([]byte(row.Text(5)), &extra) // without it the agent is known by its number
	r.gpus[local{row.Text(0), row.Int(1)}] = rocm.Agent{
		Number: row.Int(2), Model: cmp.Or(row.Text(3), row.Text(4)),
		Domain: extra.Domain, Location: extra.Location, WaveSize: extra.WaveSize,
	}.Device()
}

func (r *reader) device(row ingest.Row, column int) ingest.Device {
	if device, known := r.gpus[local{row.Text(0), row.Int(column)}]; known {
		return device
	}
	return rocm.UnknownAgent(row.Int(column))
}

func (r *reader) region(row ingest.Row) {
	name := row.Text(7)
	if rocm.IsMarker(row.Text(6)) {
		var extra struct {
			Message string `json:"message"`
		}
		if json.Unmarshal([]byte(row.Text(8)), &extra) == nil {
			name = cmp.Or(extra.Message, name)
		}
	}
	rocm.AddRegion(r.b, rocm.Region{
		Process: r.process(row).ID, StartNS: row.Int(2), EndNS: row.Int(3), Correlation: row.Int(4), TID: row.Int(5),
		Domain: row.Text(6), Name: name,
	})
}

func (r *reader) sample(row ingest.Row) {
	if rocm.IsMarker(row.Text(6)) {
		r.region(row)
	}
}

func (r *reader) kernel(row ingest.Row) {
	process := r.process(row).ID
	r.dispatches[dispatchKey{process, row.Int(8)}] = rocm.AddKernel(r.b, &rocm.Kernel{
		Queue:   rocm.Queue(r.b, process, r.device(row, 5), row.Int(6), row.Int(7)),
		StartNS: row.Int(2), EndNS: row.Int(3), QueuedNS: trace.Null, Correlation: row.Int(4), Number: row.Int(8), Name: row.Text(9),
		Grid: row.Dimensions(10), Group: row.Dimensions(13),
		Needs: ingest.Needs{Registers: row.Int(16), ScalarRegisters: row.Int(17), LocalBytes: row.Int(18), PrivateBytes: row.Int(19)},
	})
}

func (r *reader) copy(row ingest.Row) {
	rocm.AddCopy(r.b, rocm.Copy{
		Process: r.process(row).ID, StartNS: row.Int(2), EndNS: row.Int(3), Correlation: row.Int(4),
		To: r.device(row, 5), From: r.device(row, 6), Stream: row.Int(7), Direction: row.Text(8), Bytes: row.Int(9),
	})
}

func (r *reader) counter(row ingest.Row) {
	if dispatch := r.dispatches[dispatchKey{r.process(row).ID, row.Int(2)}]; dispatch != 0 && !math.IsNaN(row.Float(4)) {
		r.counters.Add(r.b, dispatch, row.Text(3), row.Float(4))
	}
}
