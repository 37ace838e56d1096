package machine

import (
	"context"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"sync"
	"time"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/app/machine/link"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/program"
	"tracedeck/settings"
)

// service is the host's end. Its exported methods are those that a Remote calls.
type service struct {
	app *app.App
	// linked ends when the client has gone, and alive when this process is told to end.
	linked, alive context.Context
	busy          sync.WaitGroup

	mu       sync.Mutex
	jobs     map[string]*job
	watch    *hostWatch
	findings *Findings
}

// Serve answers one client. When that has gone it finishes the captures in progress, which wait in the outbox, and
// returns once no program needs it to take its output. The end of ctx stops and saves them all.
func Serve(ctx context.Context, a *app.App, in io.Reader, out io.Writer) error {
	os.Unsetenv(link.ServerVariable) // programs are not to inherit it
	linked, unlink := context.WithCancel(ctx)
	defer unlink()
	s := &service{app: a, linked: linked, alive: ctx, jobs: map[string]*job{}}
	server := rpc.NewServer()
	lines := link.NewLines(in, out)
	if err := server.RegisterName(serviceName, s); err != nil {
		return err
	}
	if err := lines.Greet(app.Version); err != nil {
		return err
	}
	served := make(chan struct{})
	go func() {
		server.ServeConn(stream{lines, unlink}) // which waits for the calls in progress, so no job begins after it
		close(served)
	}()
	select {
	case <-served:
	case <-ctx.Done():
	}
	s.stopWatching()
	s.busy.Wait()
	return nil
}

// stream tells of the end of its input at once, which package rpc does not.
type stream struct {
	*link.Lines
	ended func()
}

func (s stream) Read(p []byte) (int, error) {
	n, err := s.Lines.Read(p)
	if err != nil {
		s.ended()
	}
	return n, err
}

func (s stream) Close() error {
	s.ended()
	return nil
}

func (s *service) Identify(_ Nothing, id *Identity) (err error) {
	id.Hostname, _ = os.Hostname() // a path's macro can do without
	id.Home = settings.ExpandHome("~")
	id.Executable, err = os.Executable()
	return err
}

func (s *service) Sample(raytracing bool, order *Order) error {
	request, err := Local(s.app).Sample(raytracing)
	*order = orderOf(request)
	return err
}

func (s *service) Processes(_ Nothing, processes *[]Process) error {
	all, err := Local(s.app).Processes()
	for _, p := range all {
		*processes = append(*processes, Process{p, p.Script()})
	}
	return err
}

func (s *service) Describe(pid int, p *Process) (err error) {
	p.Running, err = program.Describe(pid)
	p.Script = p.Running.Script()
	return err
}

func (s *service) Control(request control.Request, r *Replies) error {
	var err error
	r.Replies, r.Idle, err = s.app.Control(request)
	r.Failure = failureOf(err)
	return nil
}

// Doctor starts the checks if they are not running, and returns what they have found after a moment.
func (s *service) Doctor(_ Nothing, reply *Findings) error {
	s.mu.Lock()
	if s.findings == nil && s.linked.Err() == nil {
		s.findings = &Findings{}
		note := func(report doctor.Report, done bool) {
			s.mu.Lock()
			defer s.mu.Unlock()
			*s.findings = Findings{report, done}
		}
		s.busy.Go(func() { note(doctor.Run(s.linked, s.app, func(sofar doctor.Report) { note(sofar, false) }), true) })
	}
	s.mu.Unlock()
	time.Sleep(pollTime)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.findings == nil {
		return s.linked.Err()
	}
	*reply = *s.findings
	if reply.Done {
		s.findings = nil
	}
	return nil
}

func (s *service) job(id string) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := s.jobs[id]; j != nil {
		return j, nil
	}
	return nil, fmt.Errorf("there is no job %s", id)
}
