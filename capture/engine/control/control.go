// Package control carries commands to the recorders and watchers of one user, over sockets in that user's runtime
// folder, or on Windows over pipes that are named there. Both ends check who the other is, so another user can neither
// give commands nor pose as a recorder.
package control

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	extension    = ".ctl"
	requestBytes = 4096
	patience     = 5 * time.Second
)

// Request is a command. A PID of 0 means every capture.
type Request struct {
	Verb string
	PID  int
	Name string // of a snapshot
}

// Reply is what one capture did about a request.
type Reply struct {
	Message string
	Failed  bool
}

// Server accepts connections from this user's processes.
type Server struct {
	listener net.Listener
	active   sync.WaitGroup
}

// Accept listens at path, and calls serve, on a goroutine of its own, with each connection and the pid behind it.
func Accept(path string, serve func(conn net.Conn, pid int)) (*Server, error) {
	listener, err := listen(path)
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener}
	s.active.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // out of descriptors, for now
				time.Sleep(50 * time.Millisecond)
				continue
			}
			s.active.Go(func() {
				defer conn.Close()
				if pid, err := ownPeer(conn); err == nil {
					serve(conn, pid)
				}
			})
		}
	})
	return s, nil
}

// Close stops listening, and waits for the connections in progress.
func (s *Server) Close() {
	s.listener.Close()
	s.active.Wait()
}

// Serve answers the requests that Broadcast sends to a runtime folder. A handler returns nothing for one that does
// not concern it.
func Serve(dir string, handle func(Request) []Reply) (*Server, error) {
	return Accept(filepath.Join(dir, rand.Text()[:10]+extension), func(conn net.Conn, _ int) {
		var request Request
		if conn.SetReadDeadline(time.Now().Add(patience)) != nil {
			return
		}
		if json.NewDecoder(io.LimitReader(conn, requestBytes)).Decode(&request) != nil {
			return
		}
		_, _ = conn.Write([]byte{' '})                    // says that the request was heard, however long it takes
		_ = json.NewEncoder(conn).Encode(handle(request)) // the asker may have left
	})
}

// Broadcast sends a request to every server in a runtime folder and gathers the replies.
func Broadcast(dir string, request Request) (replies []Reply, err error) {
	entries, err := os.ReadDir(dir)
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) {
			asking.Go(func() {
				more, problem := ask(filepath.Join(dir, entry.Name()), request)
				mu.Lock()
				defer mu.Unlock()
				replies = append(replies, more...)
				err = errors.Join(err, problem)
			})
		}
	}
	asking.Wait()
	return replies, err
}

func ask(path string, request Request) (replies []Reply, err error) {
	conn, err := dial(path)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist) {
		// Its owner was killed, unless it is so new that it has yet to listen.
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > patience {
			os.Remove(path)
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer conn.Close()
	pid, err := ownPeer(conn)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if conn.SetDeadline(time.Now().Add(patience)) != nil || json.NewEncoder(conn).Encode(request) != nil {
		return nil, nil // it has just closed, so it has no capture left
	}
	if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("the recorder with pid %d does not answer: it may be stopped", pid)
	} else if err != nil {
		return nil, nil // as above
	}
	if err := errors.Join(conn.SetDeadline(time.Time{}), json.NewDecoder(conn).Decode(&replies)); err != nil {
		return nil, fmt.Errorf("the recorder with pid %d ended without answering: %w", pid, err)
	}
	return replies, nil
}
