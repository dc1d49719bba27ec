// Package sleet mints Snowflake IDs that never repeat, inside your process. It links libsleet.
//
//	ids, err := sleet.Open("datacenter=3 machine=9")
//	...
//	defer ids.Close()
//	order, err := ids.Next()
//
// Any goroutine may use any value of this package.
package sleet

// #cgo pkg-config: sleet
// #include "library.h"
import "C"

import (
	"context"
	"runtime"
	"time"
	"unsafe"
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

	if description.streams == 0 {
		description.streams = 1
	}
	// Finding a stream may wait or fail, so it is done here and not in Stream.
	streams := make([]Stream, description.streams)
	for key := range streams {
		var stream *C.sleet_stream
		if code := C.sleet_stream_find(gen, C.uint64_t(key), &stream); code != 0 {
			err := owner.failure(Code(code))
			owner.shutdown()
			return nil, err
		}
		streams[key] = newStream(owner, stream)
	}
	return &Generator{&streams[0], streams, layout}, nil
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
func (g *Generator) Next() (int64, error) { return g.first.Next() }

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

// Layout returns the layout of this generator's IDs. It can be used after Close too.
func (g *Generator) Layout() *Layout { return g.layout }

// terminated copies a text for the length of one call of the library.
func terminated(text string) *C.char {
	return chars(append([]byte(text), 0))
}

func chars(bytes []byte) *C.char {
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}
