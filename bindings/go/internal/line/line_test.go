package line

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"
)

func lineOf(words [8]uint64) *Line { return (*Line)(unsafe.Pointer(&words)) }

func TestEachIDMovesTheWordOneStep(t *testing.T) {
	const span, shape = math.MaxInt64, 0xffffffff<<16 | format<<8 | 32
	l := lineOf([8]uint64{4: span, 6: shape, 7: mix(mix(mix(mix(span, 0), 0), shape), 0)})
	var group sync.WaitGroup
	var minted atomic.Uint64
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for i := 0; i < 50000; i++ {
				if (Source{Line: l}).Quick() != 0 {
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

// tests/languages/line_vectors.c writes the rows: a line, the counter, C's ID, and the serial.
func TestTheArithmeticIsTheLibrarys(t *testing.T) {
	file, err := os.Open(os.Getenv("SLEET_LINE_VECTORS"))
	if err != nil {
		t.Fatal("SLEET_LINE_VECTORS must name the output of test_line_vectors:", err)
	}
	defer file.Close()
	count := 0
	for rows := bufio.NewScanner(file); rows.Scan(); count++ {
		var w [8]uint64
		var now, want, number uint64
		if _, err := fmt.Sscan(rows.Text(), &w[0], &w[1], &w[2], &w[3], &w[4], &w[5], &w[6], &w[7], &now, &want, &number); err != nil {
			t.Fatal(err)
		}
		var serial atomic.Uint64
		serial.Store(number)
		l, word := lineOf(w), want
		if want == 0 {
			word = w[0]
		}
		(&Source{l, none, &serial, true, math.MaxUint64, now}).Next()
		id, _ := (&Source{l, none, &serial, false, math.MaxUint64, now}).Next()
		if hasCounter && (uint64(id) != want || l.word.Load() != word) {
			t.Fatalf("%s: got %d and left %d", rows.Text(), id, l.word.Load())
		}
	}
	if count < 1000 {
		t.Errorf("only %d rows", count)
	}
}
