package ingest

import (
	"cmp"
	"fmt"
	"strconv"

	"tracedeck/capture/trace"
)

// Device is what a file says of a device. See trace.Queue for the fields.
type Device struct {
	Name, ID string
	WaveSize int64
}

// GPU describes a GPU by its number, since a machine often has several of one model. The number stands for its
// identity until the caller sets a better one.
func GPU(number int64, model string) Device {
	d := Device{Name: Numbered("GPU", number)}
	if model != "" {
		d.Name += ": " + model
	}
	if number != trace.Null {
		d.ID = "#" + strconv.FormatInt(number, 10)
	}
	return d
}

// PCIAddress spells the address of a device from its domain and its bus, device and function in 16 bits, or gives "".
func PCIAddress(domain, location int64) string {
	if domain < 0 || location <= 0 {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, location>>8&0xff, location>>3&0x1f, location&7)
}

// Queue describes a queue of the device, which is a GPU.
func (d Device) Queue(process trace.ID, api, name string) trace.Queue {
	return trace.Queue{Process: process, API: api, Name: name, DeviceType: "gpu", Device: d.Name, DeviceID: d.ID, WaveSize: d.WaveSize}
}

// Needs is what a kernel takes of a device. What the file does not say is trace.Null.
type Needs struct {
	Registers       int64 // a work-item's vector registers
	ScalarRegisters int64 // a wavefront's
	LocalBytes      int64 // CUDA's shared memory, AMD's LDS
	PrivateBytes    int64 // CUDA's local memory, AMD's scratch
}

// UnknownNeeds returns Needs with every field trace.Null.
func UnknownNeeds() Needs { return Needs{trace.Null, trace.Null, trace.Null, trace.Null} }

type kernelKey struct {
	name  trace.Str
	queue trace.ID
}

type description struct {
	kernelKey
	Needs
}

// Describe notes what the kernel of a dispatch needs. The first value of each field counts.
func (b *Builder) Describe(d *trace.Dispatch, needs Needs) {
	const descriptionBytes = 128
	key := kernelKey{d.Name, d.Queue}
	known := b.described[key]
	if known == nil {
		known = &description{key, needs}
		b.described[key] = known
		b.descriptions = append(b.descriptions, known)
		b.Hold(descriptionBytes + len(b.Writer.Text(d.Name)))
	}
	known.Registers = orKnown(known.Registers, needs.Registers)
	known.ScalarRegisters = orKnown(known.ScalarRegisters, needs.ScalarRegisters)
	known.LocalBytes = orKnown(known.LocalBytes, needs.LocalBytes)
	known.PrivateBytes = orKnown(known.PrivateBytes, needs.PrivateBytes)
}

func orKnown(first, second int64) int64 {
	if first == trace.Null {
		return second
	}
	return first
}

// writeQueues comes last, since a file may describe its devices after their events.
func (b *Builder) writeQueues() {
	for _, q := range b.queues {
		q.WaveSize = cmp.Or(max(q.WaveSize, 0), trace.Null)
		trace.Queues.Put(b.Writer, q.Queue)
	}
	written := map[trace.KernelProperty]bool{}
	for _, d := range b.descriptions {
		put := func(name string, value int64) {
			row := trace.KernelProperty{Kernel: b.Writer.Text(d.name), Device: b.queues[d.queue-1].Device, Name: name}
			if value != trace.Null && !written[row] {
				written[row] = true
				row.Value = value
				trace.KernelProperties.Put(b.Writer, row)
			}
		}
		put("registers", d.Registers)
		put("scalar_registers", d.ScalarRegisters)
		put("local_bytes", d.LocalBytes)
		put("private_bytes", d.PrivateBytes)
	}
}
