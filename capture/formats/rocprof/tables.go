package rocprof

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/rocm"
	"tracedeck/capture/formats/sheet"
	"tracedeck/capture/trace"
)

// Each method here finds the columns of one kind of table, under the names of every release, and returns the reader of
// its rows.

type eventColumns struct{ pid, tid, correlation, stream, start, end sheet.Column }

func (t *table) eventColumns() eventColumns {
	return eventColumns{
		pid: t.Column("Process_Id", "pid"), tid: t.Column("Thread_Id", "tid"), correlation: t.Column("Correlation_Id"),
		stream: t.Column("Stream_Id"), start: t.Column("Start_Timestamp", "BeginNs"), end: t.Column("End_Timestamp", "EndNs"),
	}
}

func (t *table) checkTimes() error {
	switch c := t.eventColumns(); {
	case (c.start == sheet.Missing) != (c.end == sheet.Missing):
		return errors.New("it has only one of the columns for start and end (Start_Timestamp and End_Timestamp, or BeginNs and EndNs)")
	case c.start == sheet.Missing && t.kind == kernels:
		t.b.Writer.Notice(filepath.Base(t.Path) + " has no times. rocprof takes them with --timestamp on.")
	}
	return nil
}

func (t *table) agents() func(*run, *sheet.Row) {
	id, kind, product, chip := t.Column("Logical_Node_Id"), t.Column("Agent_Type"), t.Column("Product_Name"), t.Column("Name")
	domain, location, waveSize := t.Column("Domain"), t.Column("Location_Id"), t.Column("Wave_Front_Size")
	return func(r *run, row *sheet.Row) {
		model := cmp.Or(row.Text(product), row.Text(chip))
		if strings.EqualFold(row.Text(kind), "GPU") && t.b.Within(len(r.gpus), "agents") && t.b.Hold(len(model)) {
			r.gpus[row.Int(id)] = rocm.Agent{
				Number: int64(len(r.gpus)), Model: model,
				Domain: row.Int(domain), Location: row.Int(location), WaveSize: row.Int(waveSize),
			}.Device()
		}
	}
}

func (t *table) regions() func(*run, *sheet.Row) {
	c, domain, name := t.eventColumns(), t.Required("Domain"), t.FreeText(t.Column("Function"))
	return func(r *run, row *sheet.Row) {
		rocm.AddRegion(t.b, rocm.Region{
			Process: r.process(row.Int(c.pid)), TID: row.Int(c.tid), Correlation: row.Int(c.correlation),
			Domain: row.Text(domain), Name: row.Text(name), StartNS: row.Timestamp(c.start), EndNS: row.Timestamp(c.end),
		})
	}
}

func (t *table) copies() func(*run, *sheet.Row) {
	c, direction, size := t.eventColumns(), t.Required("Direction"), t.Column("Bytes", "Size")
	from, to := t.Column("Source_Agent_Id"), t.Column("Destination_Agent_Id")
	return func(r *run, row *sheet.Row) {
		rocm.AddCopy(t.b, rocm.Copy{
			Process: r.process(row.Int(c.pid)), Direction: row.Text(direction), From: r.device(row.Text(from)), To: r.device(row.Text(to)),
			Stream: row.Int(c.stream), Correlation: row.Int(c.correlation), Bytes: row.Int(size),
			StartNS: row.Timestamp(c.start), EndNS: row.Timestamp(c.end),
		})
	}
}

// sizeColumns hold a size in three dimensions, or only their product.
type sizeColumns struct {
	axes  [3]sheet.Column
	total sheet.Column
}

func (t *table) sizeColumns(name, short string) sizeColumns {
	return sizeColumns{[3]sheet.Column{t.Column(name + "_X"), t.Column(name + "_Y"), t.Column(name + "_Z")}, t.Column(name, short)}
}

func (c sizeColumns) read(row *sheet.Row) [3]int64 {
	if c.axes[0] == sheet.Missing {
		return ingest.Dimensions(row.Int(c.total))
	}
	return [3]int64{row.Int(c.axes[0]), row.Int(c.axes[1]), row.Int(c.axes[2])}
}

// dispatchColumns are those of the tables that have a kernel in each row.
type dispatchColumns struct {
	eventColumns
	name, number, agent, gpu, queue, queued sheet.Column
	vgprs, sgprs, lds, scratch, waveSize    sheet.Column
	grid, group                             sizeColumns
}

func (t *table) dispatchColumns() *dispatchColumns {
	return &dispatchColumns{
		eventColumns: t.eventColumns(), name: t.FreeText(t.Required("Kernel_Name")), number: t.Column("Dispatch_Id", "Index"),
		agent: t.Column("Agent_Id"), gpu: t.Column("gpu-id"), queue: t.Column("Queue_Id"), queued: t.Column("DispatchNs"),
		vgprs: t.Column("VGPR_Count", "arch_vgpr", "vgpr"), sgprs: t.Column("SGPR_Count", "sgpr"),
		lds:     t.Column("LDS_Block_Size", "Group_Segment_Size", "LDS_Per_Workgroup", "lds"),
		scratch: t.Column("Scratch_Size", "Private_Segment_Size", "Scratch_Per_Workitem", "scr"),
		grid:    t.sizeColumns("Grid_Size", "grd"), group: t.sizeColumns("Workgroup_Size", "wgr"), waveSize: t.Column("wave_size"),
	}
}

func (c *dispatchColumns) add(r *run, row *sheet.Row) trace.ID {
	device := r.device(row.Text(c.agent))
	if c.agent == sheet.Missing {
		device = ingest.GPU(row.Int(c.gpu), "")
		device.WaveSize = row.Int(c.waveSize)
	}
	return rocm.AddKernel(r.b, &rocm.Kernel{
		Queue: rocm.Queue(r.b, r.process(row.Int(c.pid)), device, row.Int(c.stream), row.Int(c.queue)),
		Name:  row.Text(c.name), Number: row.Int(c.number), Correlation: row.Int(c.correlation),
		QueuedNS: row.Timestamp(c.queued), StartNS: row.Timestamp(c.start), EndNS: row.Timestamp(c.end),
		Grid: c.grid.read(row), Group: c.group.read(row),
		Needs: ingest.Needs{
			Registers: row.Int(c.vgprs), ScalarRegisters: row.Int(c.sgprs), LocalBytes: row.Int(c.lds), PrivateBytes: row.Int(c.scratch),
		},
	})
}

func (c *dispatchColumns) key(r *run, row *sheet.Row) dispatchKey {
	number := c.number
	if r.byCorrelation || number == sheet.Missing {
		number = c.correlation
	}
	return dispatchKey{row.Int(number), r.b.Str(row.Text(c.name))}
}

func (t *table) kernels() func(*run, *sheet.Row) {
	c := t.dispatchColumns()
	// Before rocprofv3, which has agents, any other column is a counter.
	t.Column("queue-index", "accum_vgpr", "fbar", "sig", "obj", "CompleteNs", "DurationNs", "Kernel_Id")
	averaged := false
	return func(r *run, row *sheet.Row) {
		id := c.add(r, row)
		if !averaged && row.HasFraction(c.start) {
			averaged = true
			t.b.Writer.Notice(filepath.Base(t.Path) + " has times that are averages over several passes. " +
				"Its durations are means, and its starts and idle time are no measurements.")
		}
		if id != 0 && c.agent == sheet.Missing && c.gpu != sheet.Missing {
			row.Others(func(name string, value float64) { t.b.AddCounter(id, name, value) })
		} else if t.joins {
			r.byCorrelation = c.number == sheet.Missing
			r.dispatches[c.key(r, row)] = id
		}
	}
}

// counters has a row for each counter of each dispatch, which a kernel trace may have added already.
func (t *table) counters() func(*run, *sheet.Row) {
	c, name, value := t.dispatchColumns(), t.Required("Counter_Name"), t.Column("Counter_Value")
	return func(r *run, row *sheet.Row) {
		key := c.key(r, row)
		if key.number == trace.Null || value == sheet.Missing {
			row.Refuse(name, "but its row has no Dispatch_Id or no Counter_Value column")
			return
		}
		id, known := r.dispatches[key]
		if !known {
			id = c.add(r, row)
			r.dispatches[key] = id
		} else if r.main.PID == trace.Null {
			r.main.PID = row.Int(c.pid)
		}
		if measured := row.Float(value); id != 0 && !math.IsNaN(measured) {
			t.sums.Add(t.b, id, row.Text(name), measured)
		}
	}
}
