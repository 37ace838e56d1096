package report

import (
	"io"
	"math"
	"slices"

	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/sensor"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

func wholeSet(table func(readings.Set, readings.Range) *tabular.Table) func(*trace.Trace) (*tabular.Table, error) {
	return func(t *trace.Trace) (*tabular.Table, error) {
		set, err := readings.Read(t)
		return table(set, readings.All), err
	}
}

var addressColumn = tabular.Column{Key: "device_id", Title: "Address", Sparse: true}

func hostColumn(set readings.Set) tabular.Column {
	severalHosts := slices.ContainsFunc(set, func(s *readings.Series) bool { return s.Host != set[0].Host })
	return tabular.Column{Key: "host", Title: "Host", Hidden: !severalHosts}
}

// EnergyTable lists the energy of each device within a range.
func EnergyTable(set readings.Set, within readings.Range) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "device", Title: "Device"}, hostColumn(set), {Key: "joules", Title: "Joules", Kind: tabular.Quantity},
		{Key: "mean_watts", Title: "Watts", Kind: tabular.Quantity},
		{Key: "measured_ns", Title: "Over", Kind: tabular.Duration}, {Key: "method", Title: "Method"},
		addressColumn,
	}}
	for _, e := range set.Energy(within) {
		method := "counted"
		if e.Estimated {
			method = "estimated"
		}
		table.Add(tabular.String(e.Device), tabular.String(e.Host), tabular.Float(e.Joules),
			tabular.Float(e.Watts()), tabular.Int(e.MeasuredNS), tabular.String(method),
			tabular.String(e.DeviceID))
	}
	return table
}

// DescribeEnergy spells the energy of a range of some length: "12.5 J at 250 W", and what makes it less than exact.
func DescribeEnergy(e readings.Energy, rangeNS int64) string {
	text := units.Quantity(e.Joules, sensor.Joules) + " at " + SensorValue(sensor.Sensor{Unit: sensor.Watts}, e.Watts())
	if e.Estimated {
		text = "about " + text
	}
	if share := float64(e.MeasuredNS) / float64(rangeNS); share < 0.999 {
		text += ", in " + units.Percent(share) + " of it"
	}
	return text
}

// SensorsTable lists the sensors that have a value within a range.
func SensorsTable(set readings.Set, within readings.Range) *tabular.Table {
	return sensorsTable(set, within, func(_ sensor.Sensor, value float64) tabular.Cell { return tabular.Float(value) })
}

func sensorsTable(set readings.Set, within readings.Range, cell func(sensor.Sensor, float64) tabular.Cell) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "device", Title: "Device"}, hostColumn(set), {Key: "name", Title: "Sensor"}, {Key: "unit", Hidden: true},
		{Key: "min", Title: "Min", Kind: tabular.Quantity},
		{Key: "mean", Title: "Mean", Kind: tabular.Quantity}, {Key: "max", Title: "Max", Kind: tabular.Quantity},
		{Key: "measured_ns", Title: "Over", Kind: tabular.Duration}, addressColumn,
	}}
	for _, s := range set {
		if stat := s.Stat(within); stat.MeasuredNS > 0 && !s.IsTotal() {
			table.Add(tabular.String(s.Device), tabular.String(s.Host), tabular.String(s.Name), tabular.String(s.Unit),
				cell(s.Sensor, stat.Min), cell(s.Sensor, stat.Mean), cell(s.Sensor, stat.Max),
				tabular.Int(stat.MeasuredNS), tabular.String(s.DeviceID))
		}
	}
	return table
}

func sensorsText(out io.Writer, t *trace.Trace) error {
	return WriteSensors(out, t, readings.All, tabular.Text)
}

// WriteSensors writes the sensors within a range. As text their values have units, and the energy follows.
func WriteSensors(out io.Writer, t *trace.Trace, within readings.Range, format tabular.Format) error {
	set, err := readings.Read(t)
	if err != nil {
		return err
	}
	if format == tabular.CSV || format == tabular.JSON {
		return SensorsTable(set, within).Write(out, format)
	}
	table := sensorsTable(set, within, func(s sensor.Sensor, value float64) tabular.Cell { return tabular.String(SensorValue(s, value)) })
	if len(table.Rows) == 0 {
		text := "The capture has no sensor readings in that range.\n"
		if set == nil {
			text = "The capture has no sensor readings. Record with --sensors.\n"
		}
		_, err := io.WriteString(out, text)
		return err
	}
	energy := EnergyTable(set, within)
	if err := table.Write(out, format); err != nil || len(energy.Rows) == 0 {
		return err
	}
	if _, err := io.WriteString(out, "\n"); err != nil {
		return err
	}
	return energy.Write(out, format)
}

// SensorValue spells a sample, or a mean of samples, to a precision that suits its sensor.
func SensorValue(s sensor.Sensor, value float64) string {
	switch {
	case s.IsFlag() && value == 0:
		return "no"
	case s.IsFlag() && value == 1:
		return "yes"
	case s.IsFlag():
		return units.Percent(value)
	case s.Unit == sensor.Percent:
		return units.Percent(value / 100)
	case s.Unit == sensor.Watts, s.Unit == sensor.Celsius:
		value = math.Round(value*10) / 10
	case s.Unit == sensor.Megahertz:
		value = math.Round(value)
	}
	return units.Quantity(value, s.Unit)
}
