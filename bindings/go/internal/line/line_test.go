package line

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"
)

type fields struct{ word, limit, tick, count, span, shape, damage uint64 }

// line returns a line whose clock stands still.
func (f fields) line() *Line {
	var l Line
	l.word.Store(f.word)
	l.limit.Store(f.limit)
	l.tick.Store(f.tick)
	l.count.Store(f.count)
	l.span.Store(f.span)
	l.shape.Store(f.shape)
	l.checksum.Store(mix(mix(mix(mix(mix(f.count, f.span), 0), f.tick), f.shape), f.limit) + f.damage)
	return &l
}

func TestEachIDMovesTheWordOneStep(t *testing.T) {
	l := fields{span: math.MaxInt64, shape: 0xffffffff<<16 | format<<8 | 32}.line()
	var group sync.WaitGroup
	var minted atomic.Uint64
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for i := 0; i < 50000; i++ {
				if l.Next() != 0 {
					minted.Add(1)
				}
			}
		}()
	}
	group.Wait()
	if minted.Load() != l.word.Load() || hasCounter && minted.Load() == 0 {
		t.Errorf("%d IDs in %d steps", minted.Load(), l.word.Load())
	}
}

// The stream's block is the slots 0x40 to 0x4f. It is in tick 100, and may enter ticks up to 102.
func TestNextGivesOnlyWhatTheLineVouchesFor(t *testing.T) {
	if !hasCounter {
		t.Skip("this CPU has no quick path")
	}
	const shift, mask = 22, 0xf
	for name, row := range map[string]struct {
		change func(*fields)
		want   uint64
	}{
		"the same tick":      {func(f *fields) {}, 100<<shift | 0x42},
		"a word ahead":       {func(f *fields) { f.tick = 99 }, 100<<shift | 0x42},
		"a wider step":       {func(f *fields) { f.shape = 0xc<<16 | format<<8 | shift }, 100<<shift | 0x45},
		"a new tick":         {func(f *fields) { f.tick = 101 }, 101<<shift | 0x40},
		"the last tick":      {func(f *fields) { f.tick = 102 }, 102<<shift | 0x40},
		"past the fence":     {func(f *fields) { f.tick = 103 }, 0},
		"no block":           {func(f *fields) { f.tick, f.limit = 101, 0 }, 0},
		"the block's end":    {func(f *fields) { f.word |= mask }, 0},
		"a wiped word":       {func(f *fields) { f.word = 0 }, 0},
		"half renewed":       {func(f *fields) { f.damage = 1 }, 0},
		"expired":            {func(f *fields) { f.span = 1 }, 0},
		"the counter behind": {func(f *fields) { f.count = counter() + 1<<50 }, 0},
		"another format":     {func(f *fields) { f.shape += 1 << 8 }, 0},
	} {
		f := fields{word: 100<<shift | 0x41, limit: 102<<shift | 0x40, tick: 100,
			span: math.MaxInt64, shape: mask<<16 | format<<8 | shift}
		row.change(&f)
		l := f.line()
		word := row.want
		if word == 0 {
			word = f.word
		}
		if id := uint64(l.Next()); id != row.want || l.word.Load() != word {
			t.Errorf("%s: got %#x and left %#x, want %#x", name, id, l.word.Load(), row.want)
		}
	}
}
