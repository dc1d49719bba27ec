// Package line is a stream's quick path, as in sleet_inline.h. A call through cgo would cost
// several times as much as the ID.
//
// It knows one format of a stream's cache line. With any other, Next gives 0, and the caller asks
// the library. It is a package of its own because one that uses cgo cannot have Go assembly.
package line

import (
	"math/bits"
	"sync/atomic"
)

const format = 1

// Line is struct sleet_stream, where the fields are explained. It lies in the library's memory,
// which other processes may share.
type Line struct {
	word, limit, tick, count, span, ticksPerCount, shape, checksum atomic.Uint64
}

func mix(sum, word uint64) uint64 {
	return bits.RotateLeft64(sum, 19) + word
}

// Next returns an ID, or 0 if it takes the library to get one.
func (l *Line) Next() int64 { return l.advance(nil, true) }

// Warm runs Next's code on Next's data, and leaves the line as it is.
func (l *Line) Warm() { l.advance(nil, false) }

// advance is one function, since each call shows in an ID's cost. Only a test gives the counter.
func (l *Line) advance(given *uint64, mint bool) int64 {
	shape := l.shape.Load()
	if !hasCounter || shape>>8&255 != format {
		return 0
	}
	now := counter()
	if given != nil {
		now = *given
	}
	count, span, ticksPerCount := l.count.Load(), l.span.Load(), l.ticksPerCount.Load()
	tick, limit := l.tick.Load(), l.limit.Load()
	sum := mix(mix(mix(mix(mix(count, span), ticksPerCount), tick), shape), limit)
	if sum != l.checksum.Load() || now-count >= span {
		return 0
	}

	ticks, _ := bits.Mul64(now-count, ticksPerCount)
	tick += ticks
	word := l.word.Load() // late, which leaves other threads little time to change it
	shift, mask := shape&63, shape>>16
	id := word + mask&-mask
	if tick > word>>shift {
		if tick > limit>>shift || word == 0 { // past the fence, or the line was wiped
			return 0
		}
		id = limit - (limit>>shift-tick)<<shift
	} else if id&mask == 0 { // the word's block ends here
		return 0
	}
	if !mint {
		id = word
	}
	if id == 0 || !l.word.CompareAndSwap(word, id) {
		return 0
	}
	return int64(id)
}
