package vulkan_test

import (
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/ui/uitest/xvfb"
)

func TestCube(t *testing.T) {
	u := newUser(t, validation)
	u.Setenv("DISPLAY=" + xvfb.Start(t, 640, 480).Name)
	cube := []string{"vkcube", "--width", "64", "--height", "64", "--c"}
	capture := recordLikeBare(t, u, nil, append(cube, "100")...)
	tracetest.Expect(t, capture, timed, "100|100")
	tracetest.Expect(t, capture, "SELECT count(*), min(idx), max(idx) FROM frames WHERE end_ns > start_ns", "100|0|99")
	tracetest.Expect(t, capture, "SELECT count(*) FROM frames a JOIN frames b ON b.idx = a.idx + 1 AND b.start_ns = a.end_ns", "99")
	for view, want := range map[string]int{"frames": 100, "frame-times": 1, "events": 302, "expensive": 100, "barriers": 1, "pipelines": 1, "crash": 0} {
		if rows := strings.Count(u.Run("report", capture.Path(), "--view", view, "--format", "csv").Stdout, "\n") - 1; rows != want {
			t.Errorf("the view %s has %d rows, want %d", view, rows, want)
		}
	}
	for flags, want := range map[string]string{"--frames 5:8": "5,6,7", "--next-frames 2": "1,2", "--frames 10: --next-frames 2": "10,11"} {
		capture := recordLikeBare(t, u, strings.Fields(flags), append(cube, "15")...)
		tracetest.Expect(t, capture, "SELECT group_concat(idx) FROM frames", want)
		tracetest.Expect(t, capture, "SELECT group_concat(frame) FROM queue_events WHERE kind = 'draw' AND end_ns IS NOT NULL", want)
	}
}

func TestFFmpegFilter(t *testing.T) {
	capture := recordLikeBare(t, newUser(t), nil, strings.Fields("ffmpeg -v error -init_hw_device vulkan=v -filter_hw_device v "+
		"-f lavfi -i testsrc=size=64x64 -frames:v 3 -vf format=rgba,hwupload,hflip_vulkan,hwdownload,format=rgba -f md5 -")...)
	tracetest.Expect(t, capture, "SELECT count(*) >= 3, count(end_ns) = count(*) FROM dispatches", "1|1")
}

func TestOpenGLThroughZink(t *testing.T) {
	u := newUser(t)
	u.Setenv("DISPLAY="+xvfb.Start(t, 640, 480).Name, "LIBGL_ALWAYS_SOFTWARE=1", "MESA_LOADER_DRIVER_OVERRIDE=zink")
	capture := u.Record("--", "glmark2", "--size", "64x64", "-b", "build:nframes=5:duration=600")
	tracetest.Expect(t, capture, "SELECT count(*) >= 4, count(end_ns) = count(*) FROM dispatches WHERE kind = 'draw'", "1|1")
}
