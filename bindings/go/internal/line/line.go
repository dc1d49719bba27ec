// Package line is a stream's quick path, as in sleet_inline.h. A call through cgo would cost
// several times as much as the ID.
//
// It knows one format of a stream's cache line. With any other, it asks the library. It is a
// package of its own because one that uses cgo cannot have Go assembly.
package line

import (
	"math/bits"
	"sync/atomic"
)

// A line that processes share has the second format, and may be used only while Serial is not 0.
const format, sharedFormat = 1, 3

// Line is struct sleet_stream, where the fields are explained. It lies in the library's memory,
// which other processes may share.
type Line struct {
	word, limit, tick, count, span, ticksPerCount, shape, checksum atomic.Uint64
}

func mix(sum, word uint64) uint64 {
	return bits.RotateLeft64(sum, 19) + word
}

// A Source is a line, and the way into the library. A cold caller pays for each pointer and each
// function on the way to an ID. So it holds a Source by value, whose Next is the only call.
type Source struct {
	Line   *Line
	Slow   func() (int64, error) // also keeps the line's memory alive
	Serial *atomic.Uint64        // of the process's line; a shutdown zeroes it

	rehearse      bool
	hidden, given uint64 // with which a test fixes the counter
}

func none() (int64, error) { return 0, nil }

// Quick returns an ID, or 0 if it takes the library to get one.
func (s Source) Quick() int64 {
	s.Slow = none
	id, _ := s.Next()
	return id
}

// Warm runs Next's code on Next's data, and leaves the line as it is.
func (s Source) Warm() {
	s.rehearse = true
	s.Quick()
}

// Next returns an ID from the line, or else what Slow returns.
func (s *Source) Next() (int64, error) {
	now, l := counter()&^s.hidden|s.given, s.Line
	count, span, ticksPerCount := l.count.Load(), l.span.Load(), l.ticksPerCount.Load()
	tick, shape, limit := l.tick.Load(), l.shape.Load(), l.limit.Load()
	sum := mix(mix(mix(mix(mix(count, span), ticksPerCount), tick), shape), limit)
	known := uint8(shape>>8) == format || uint8(shape>>8) == sharedFormat && s.Serial.Load() != 0
	if hasCounter && known && sum == l.checksum.Load() && now-count < span {
		ticks, _ := bits.Mul64(now-count, ticksPerCount)
		tick += ticks
		word := l.word.Load() // late, which leaves other threads little time to change it
		shift, mask := shape&63, shape>>16
		id := word + mask&-mask
		fits := id&mask != 0 // unless the word's block ends here
		if tick > word>>shift {
			id = limit - (limit>>shift-tick)<<shift
			fits = tick <= limit>>shift && word != 0 // unless past the fence, or the line was wiped
		}
		if s.rehearse {
			id = word
		}
		if fits && l.word.CompareAndSwap(word, id) {
			return int64(id), nil
		}
	}
	return s.Slow()
}
