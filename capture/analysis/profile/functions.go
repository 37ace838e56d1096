package profile

import (
	"context"

	"tracedeck/capture/trace"
)

// TallyAll sums all samples of a capture's first event.
func TallyAll(ctx context.Context, t *trace.Trace) (*Tally, error) {
	p, err := Load(t)
	if err != nil {
		return nil, err
	}
	return p.Tally(ctx, Filter{})
}

// TallyWritten is TallyAll for a capture that is still being written.
func TallyWritten(w *trace.Writer) (*Tally, error) {
	t, err := w.View()
	if err != nil {
		return nil, err
	}
	return TallyAll(context.Background(), t)
}

// Row spells a sum as a row of the functions table, without the folded columns.
func (p *Profile) Row(sum Sum) trace.Function {
	f := p.Functions[sum.Function]
	return trace.Function{
		Name: f.Name, Module: f.Module, SelfSamples: sum.Self.Samples, TotalSamples: sum.Total.Samples,
		SelfWeight: sum.Self.Weight, TotalWeight: sum.Total.Weight,
	}
}

// StoreFunctions fills the functions table of a capture whose samples and frames have been written.
func StoreFunctions(w *trace.Writer) error {
	tally, err := TallyWritten(w)
	if err != nil {
		return err
	}
	folded := make([]Cost, len(tally.Functions))
	for _, address := range tally.Addresses() {
		folded[address.Frames[0].Function].Add(address.Self)
	}
	trace.Functions.Clear(w)
	for _, sum := range tally.Tree(Detail{}).ByFunction() {
		row := tally.Row(sum)
		row.FoldedSamples = folded[sum.Function].Samples
		row.FoldedWeight = folded[sum.Function].Weight
		trace.Functions.Put(w, row)
	}
	w.SetMeta(trace.MetaCPUEvent, tally.Event(0).Name)
	w.SetMetaInt(trace.MetaCPUSamples, tally.Total.Samples)
	return w.Err()
}
