// Package sleet mints Snowflake IDs that never repeat, inside your process.
//
//	ids, err := sleet.Open("machine=auto registry=postgresql://db.example/shop")
//	...
//	defer ids.Close()
//	order, err := ids.NextID()
//
// Any goroutine may use any value of this package.
package sleet

// #include <sleet.h>
import "C"

import (
	"context"
	"runtime"
	"time"
	"unsafe"

	"sleet/internal/line"
)

// handle owns the library's memory, which is freed once no Generator or Stream leads here. So
// every use of that memory is followed by runtime.KeepAlive.
type handle struct {
	gen     *C.sleet
	timeout time.Duration
}

func (h *handle) shutdown() {
	C.sleet_shutdown(h.gen)
	runtime.KeepAlive(h)
}

// A Generator holds a machine ID, and mints under it.
type Generator struct {
	source  line.Source // a copy of first's
	first   *Stream
	streams []Stream
	layout  *Layout
}

// Open claims a machine ID, and waits until the clock has passed all that its last holder can have
// minted. The options are such as "datacenter=3 machine=9": see sleet-options(7).
func Open(options string) (*Generator, error) {
	layout, err := NewLayout(options) // also refuses a NUL
	if err != nil {
		return nil, err
	}
	var failure C.sleet_error
	gen := C.sleet_open(terminated(options), &failure)
	if gen == nil {
		return nil, newError(&failure)
	}
	var description C.sleet_description
	C.sleet_describe(gen, &description, C.sizeof_sleet_description)
	owner := &handle{gen: gen, timeout: time.Duration(description.timeout_ns)}
	runtime.SetFinalizer(owner, func(h *handle) { C.sleet_close(h.gen) })

	// Finding a stream may wait or fail, so it is done here and not in Stream.
	streams := make([]Stream, description.streams)
	if len(streams) == 0 { // all keys give one stream
		streams = make([]Stream, 1)
	}
	for key := range streams {
		if code := findStream(owner, key, &streams[key]); code != 0 {
			err := owner.failure(code)
			owner.shutdown()
			return nil, err
		}
	}
	return &Generator{streams[0].source, &streams[0], streams, layout}, nil
}

// Close frees the machine ID. Goroutines that still mint get [ErrClosed]. It always returns nil,
// and closing again does nothing.
func (g *Generator) Close() error {
	g.first.owner.shutdown()
	return nil
}

// Stream returns stream key % streams, where streams is the option. It allocates nothing.
func (g *Generator) Stream(key uint64) *Stream {
	return &g.streams[key%uint64(len(g.streams))]
}

// Next is [Stream.Next] of stream 0: its IDs rise across all goroutines.
func (g *Generator) Next() (int64, error) { return g.source.Next() }

// NextID is Next for an ID that goes into JSON or a database.
func (g *Generator) NextID() (ID, error) {
	id, err := g.Next()
	return ID(id), err
}

// NextAt is [Stream.NextAt] of stream 0.
func (g *Generator) NextAt(t time.Time) (int64, error) { return g.first.NextAt(t) }

// NextAfter is [Stream.NextAfter] of stream 0.
func (g *Generator) NextAfter(id int64) (int64, error) { return g.first.NextAfter(id) }

// Warm is [Stream.Warm] of stream 0.
func (g *Generator) Warm() {
	g.source.Warm()
	runtime.KeepAlive(g)
}

// NextContext is [Stream.NextContext] of stream 0.
func (g *Generator) NextContext(ctx context.Context) (int64, error) {
	return g.first.NextContext(ctx)
}

// TryNext is [Stream.TryNext] of stream 0.
func (g *Generator) TryNext() (int64, error) { return g.first.TryNext() }

// NextBatch is [Stream.NextBatch] of stream 0.
func (g *Generator) NextBatch(ctx context.Context, ids []int64) (int, error) {
	return g.first.NextBatch(ctx, ids)
}

// SetTime moves the clock of a generator with clock=manual forward. An earlier time changes nothing.
func (g *Generator) SetTime(t time.Time) error {
	code := Code(C.sleet_set_time(g.first.owner.gen, unixNs(t)))
	runtime.KeepAlive(g)
	if code == ErrInvalid {
		return invalid("SetTime needs clock=manual, and a time from the epoch on")
	}
	_, err := g.first.owner.result(int64(code))
	return err
}

// Maintain renews the claim of a generator with keeper=manual, and returns when it is next due.
func (g *Generator) Maintain() (time.Duration, error) {
	due, err := g.first.owner.result(int64(C.sleet_maintain(g.first.owner.gen)))
	runtime.KeepAlive(g)
	return time.Duration(due), err
}

// Layout returns the layout of this generator's IDs. It can be used after Close too.
func (g *Generator) Layout() *Layout { return g.layout }

// unixNs saturates where UnixNano would wrap.
func unixNs(t time.Time) C.int64_t {
	return C.int64_t(t.Sub(time.Unix(0, 0)))
}

// terminated copies a text for the length of one call of the library.
func terminated(text string) *C.char {
	return chars(append([]byte(text), 0))
}

func chars(bytes []byte) *C.char {
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}
