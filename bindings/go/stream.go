package sleet

// #include <sleet_inline.h>
import "C"

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"sleet/internal/line"
)

// A Stream is a source of rising IDs. Each is above every ID that the stream returned before the
// call began, whichever goroutine or process asked.
type Stream struct {
	source line.Source
	owner  *handle
	// turn is held while a call waits in the library. Each such call takes a thread, and Go ends a
	// program that has 10,000, so the other callers queue here.
	turn chan struct{}
}

// findStream is a variable so that a test can make it fail.
var findStream = func(owner *handle, key int, stream *Stream) Code {
	var found *C.sleet_stream
	code := C.sleet_stream_find(owner.gen, C.uint64_t(key), &found)
	slow := func() (int64, error) { return stream.NextContext(context.Background()) }
	serial := (*atomic.Uint64)(unsafe.Pointer(&C.sleet_process_line_of(owner.gen).serial))
	source := line.Source{Line: (*line.Line)(unsafe.Pointer(found)), Slow: slow, Serial: serial}
	*stream = Stream{source, owner, make(chan struct{}, 1)}
	return Code(code)
}

func (s *Stream) inLibrary() *C.sleet_stream {
	return (*C.sleet_stream)(unsafe.Pointer(s.source.Line))
}

// Next returns an ID. If there is none now, it waits for at most the option timeout.
func (s *Stream) Next() (int64, error) { return s.source.Next() }

// NextContext is like Next, but a wait also ends with the context, and returns its error. A call
// that need not wait does not look at the context.
func (s *Stream) NextContext(ctx context.Context) (int64, error) {
	if id := s.attempt(); id >= 0 {
		return id, nil
	}
	return s.wait(ctx)
}

// TryNext returns an ID, or [ErrAgain] where Next would wait for the clock.
func (s *Stream) TryNext() (int64, error) {
	id := s.attempt()
	if id == int64(ErrAgain) {
		return 0, ErrAgain // allocates nothing, for a caller that polls
	}
	return s.owner.result(id)
}

// NextBatch fills ids with rising IDs, and returns how many it wrote: all, unless there is an
// error. It waits as NextContext does, and the option timeout applies to each wait.
func (s *Stream) NextBatch(ctx context.Context, ids []int64) (int, error) {
	done := 0
	for done < len(ids) {
		rest := ids[done:]
		count := C.sleet_stream_try_next_batch(s.owner.gen, s.inLibrary(),
			(*C.int64_t)(&rest[0]), C.size_t(len(rest)))
		runtime.KeepAlive(s)
		if count <= 0 {
			id, err := s.NextContext(ctx)
			if err != nil {
				return done, err
			}
			rest[0], count = id, 1
		}
		done += int(count)
	}
	return done, nil
}

// NextID is Next for an ID that goes into JSON or a database.
func (s *Stream) NextID() (ID, error) {
	id, err := s.Next()
	return ID(id), err
}

// NextAt returns an ID for an event that has just happened. The ID bears that time, or a later one
// if the stream has passed it. A time ahead of the clock is waited for, for at most timeout.
func (s *Stream) NextAt(t time.Time) (int64, error) {
	ns := unixNs(t)
	threads <- struct{}{}
	id := C.sleet_stream_next_at(s.owner.gen, s.inLibrary(), ns)
	<-threads
	return s.owner.resultFor(int64(id), func(failure *C.sleet_error) C.int {
		return C.sleet_check_time(s.owner.gen, ns, failure)
	})
}

// NextAfter returns an ID that is also above one from any generator with this layout. If that
// generator's clock is ahead, it waits for at most timeout.
func (s *Stream) NextAfter(other int64) (int64, error) {
	threads <- struct{}{}
	id := C.sleet_stream_next_after(s.owner.gen, s.inLibrary(), C.int64_t(other))
	<-threads
	return s.owner.resultFor(int64(id), func(failure *C.sleet_error) C.int {
		return C.sleet_check_id(s.owner.gen, C.int64_t(other), failure)
	})
}

// threads limits the calls that wait in the library, each for a time of its own, and so cannot
// take turns.
var threads = make(chan struct{}, 256)

// Warm brings the code and the data of the next call into the CPU's cache. It uses no ID.
func (s *Stream) Warm() {
	s.source.Warm()
	runtime.KeepAlive(s)
}

// attempt returns an ID or a code, and never waits.
func (s *Stream) attempt() int64 {
	id := s.source.Quick()
	if id == 0 {
		id = int64(C.sleet_stream_try_next(s.owner.gen, s.inLibrary()))
	}
	runtime.KeepAlive(s)
	return id
}

func (s *Stream) wait(ctx context.Context) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// The library times a call that has its turn at once. One that queues needs a timer.
	var expired <-chan time.Time
	select {
	case s.turn <- struct{}{}:
	default:
		timer := time.NewTimer(s.owner.timeout)
		defer timer.Stop()
		expired = timer.C
		select {
		case s.turn <- struct{}{}:
		case <-expired:
			return s.owner.result(s.attempt())
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	if expired == nil && ctx.Done() == nil {
		return s.owner.result(s.waitInLibrary())
	}

	// Nothing can interrupt the library's wait. If the caller leaves, that ID goes unused.
	result := make(chan int64, 1)
	go func() { result <- s.waitInLibrary() }()
	select {
	case id := <-result:
		return s.owner.result(id)
	case <-expired:
		return s.owner.result(s.attempt())
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// waitInLibrary needs the turn, and passes it on.
func (s *Stream) waitInLibrary() int64 {
	id := C.sleet_stream_next(s.owner.gen, s.inLibrary())
	<-s.turn
	runtime.KeepAlive(s)
	return int64(id)
}
