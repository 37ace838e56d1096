package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/workflows"
)

func newSample() *cobra.Command {
	var output string
	var open, raytracing bool
	cmd := &cobra.Command{
		Use:   "sample",
		Short: "Capture the bundled OpenCL sample and print its report",
		Long: "Capture a small OpenCL program that sums an array with a naive and a tuned kernel, and print its report.\n" +
			"With --raytracing, capture a Vulkan program whose scene has a few planted faults.",
		Args: cobra.NoArgs,
		RunE: withApp(func(a *app.App, cmd *cobra.Command, _ []string) (err error) {
			request := app.Request{Workflow: workflows.Default()}
			if raytracing {
				request, err = a.RaytracingSample()
			} else {
				request.Application, err = a.Sample()
			}
			if err != nil {
				return err
			}
			request.Output, request.Stdout, request.Stderr = output, os.Stderr, os.Stderr
			signals := catchSignals()
			run, err := a.Start(request)
			if err != nil {
				return err
			}
			go relaySignals(signals, run, true)
			outcome := run.Wait()
			if outcome.Err != nil {
				return outcome.Err
			}
			printResult(cmd, outcome.Result)
			if outcome.EmptyReason != "" || outcome.Exit.Status() != 0 {
				return errors.New(`the sample did not run; "tracedeck doctor" checks the drivers`)
			}
			t, err := trace.Open(outcome.Path)
			if err != nil {
				return err
			}
			defer t.Close()
			fmt.Fprintln(cmd.ErrOrStderr())
			if err := report.Summary(cmd.OutOrStdout(), t); err != nil || !open {
				return err
			}
			return a.View(outcome.Path)
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "save as `FILE`")
	cmd.Flags().BoolVar(&open, "open", false, "open the capture in the viewer")
	cmd.Flags().BoolVar(&raytracing, "raytracing", false, "capture the Vulkan ray-tracing sample instead")
	return cmd
}
