package perf

import (
	"cmp"
	"container/heap"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ring is the buffer that all events of one processor write to. Records are read where they lie, since most of a
// sample is stack that is never looked at.
type ring struct {
	cpu, fd    int
	memory     []byte
	control    *unix.PerfEventMmapPage
	data       []byte
	head, tail uint64
	next       record // the record at tail
	lastNS     int64  // the time of the record before it
	joined     []byte // holds a record that wraps around the end
}

func mapRing(fd, cpu, size int) (*ring, error) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	control := (*unix.PerfEventMmapPage)(unsafe.Pointer(&memory[0]))
	return &ring{cpu: cpu, fd: fd, memory: memory, control: control, data: memory[page:]}, nil
}

func (r *ring) close() {
	_ = unix.Munmap(r.memory) // it can fail only for an address that was never mapped
	unix.Close(r.fd)
}

// peek sets next, and reports whether there is a record from before the limit.
func (r *ring) peek(limitNS int64) bool {
	if r.tail == r.head {
		return false
	}
	rest := r.data[r.tail&uint64(len(r.data)-1):]
	if size := record(rest).size(); size <= len(rest) {
		r.next = rest[:size]
	} else {
		r.joined = append(append(r.joined[:0], rest...), r.data[:size-len(rest)]...)
		r.next = r.joined
	}
	return r.next.timeNS() <= limitNS
}

func (r *ring) advance() {
	r.tail, r.lastNS = r.tail+uint64(len(r.next)), r.next.timeNS()
	atomic.StoreUint64(&r.control.Data_tail, r.tail)
}

// byTime is a heap of the rings that have a record ready.
type byTime []*ring

func (h byTime) Len() int           { return len(h) }
func (h byTime) Less(i, j int) bool { return h[i].next.timeNS() < h[j].next.timeNS() }
func (h byTime) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byTime) Push(r any)        { *h = append(*h, r.(*ring)) }

func (h *byTime) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// Now reads the clock of the records.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC_RAW, &now) // every kernel with perf events has this clock
	return now.Nano()
}

// Read delivers the records that arose before the call. The clock is read before any ring is, so whatever a
// delivered record depends on, such as the mapping of its code on another processor, is delivered ahead of it.
func (s *Session) Read(h Handler) {
	limitNS := Now()
	s.ready = s.ready[:0]
	for _, r := range s.rings {
		r.head = atomic.LoadUint64(&r.control.Data_head)
		if r.peek(limitNS) {
			s.ready = append(s.ready, r)
		}
	}
	heap.Init(&s.ready)
	for len(s.ready) > 0 {
		r := s.ready[0]
		s.deliver(r, h)
		r.advance()
		if r.peek(limitNS) {
			heap.Fix(&s.ready, 0)
		} else {
			heap.Pop(&s.ready)
		}
	}
}

// Wait returns true when a ring is filling up, and false once EndWaiting has been called. It may run beside Read
// and Enable. It waits in Go's poller: while a thread sits in a system call, the runtime polls it so eagerly that
// this cost more than all unwinding.
func (s *Session) Wait() bool {
	conn, err := s.wakeups.SyscallConn()
	if err != nil {
		return false
	}
	anyFilling := func(uintptr) bool { return slices.ContainsFunc(s.rings, (*ring).isFilling) }
	return conn.Read(anyFilling) == nil
}

// EndWaiting ends the current Wait and all later ones.
func (s *Session) EndWaiting() { s.wakeups.Close() }

// The kernel signals each time that this part of a ring has been written, whether or not it has been read since.
const wakeupDivisor = 4

func (r *ring) isFilling() bool {
	unread := atomic.LoadUint64(&r.control.Data_head) - atomic.LoadUint64(&r.control.Data_tail)
	return unread >= uint64(len(r.data)/wakeupDivisor/2)
}

// watchRings gathers the rings' signals in one descriptor.
func (s *Session) watchRings() error {
	poller, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(poller, true)
	for _, r := range s.rings {
		err = cmp.Or(err, unix.EpollCtl(poller, unix.EPOLL_CTL_ADD, r.fd, &unix.EpollEvent{Events: unix.EPOLLIN}))
	}
	s.wakeups = os.NewFile(uintptr(poller), "perf rings")
	return err
}
