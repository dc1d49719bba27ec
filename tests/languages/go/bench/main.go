// Prints Go's figures, as lines of "measure|subject|ns". The subjects take turns.
package main

import (
	"bytes"
	"fmt"
	"os"
	"sort"
	"sync"
	"time"

	"github.com/bwmarrin/snowflake"

	"sleet"
)

// rate runs the minters side by side, each in a tight loop.
func rate(subject string, calls int, minters ...func()) {
	var group sync.WaitGroup
	group.Add(len(minters))
	start := time.Now()
	for _, mint := range minters {
		go func(mint func()) {
			defer group.Done()
			for i := 0; i < calls; i++ {
				mint()
			}
		}(mint)
	}
	group.Wait()
	ns := float64(time.Since(start)) / float64(len(minters)*calls)
	fmt.Printf("Go, goroutines: %d|%s|%f\n", len(minters), subject, ns)
}

var book, sink = bytes.Repeat([]byte{1}, 512<<10), byte(0)

// gateway polls the clock, and mints 20,000 times a second with 512 KiB read between calls. It
// gives means around p50 and p99, since the clock may count in steps of 10 ns.
func gateway(mint func()) (p50, p99 float64) {
	ns, began := make([]int, 4000), time.Now()
	for call := range ns {
		due := time.Since(began) + 50*time.Microsecond
		for at := 0; at < len(book); at += 64 {
			sink ^= book[at]
		}
		for time.Since(began) < due {
		}
		start := time.Since(began)
		mint()
		ns[call] = int(time.Since(began) - start)
	}
	sort.Ints(ns)
	mean := func(part []int) (sum float64) {
		for _, each := range part {
			sum += float64(each)
		}
		return sum / float64(len(part))
	}
	return mean(ns[1000:3000]), mean(ns[3952:3968])
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	snowflake.NodeBits, snowflake.StepBits = 2, 20
	node := must(snowflake.NewNode(1))
	plain := must(sleet.Open(os.Args[1] + " machine=1"))
	peer, ours := func() { node.Generate() }, func() { must(plain.Next()) }
	for turn := 0; turn < 15; turn++ {
		timer, _ := gateway(func() {})
		for i, subject := range []string{"bwmarrin", "Next"} {
			p50, p99 := gateway([]func(){peer, ours}[i])
			fmt.Printf("Go, gateway, p50|%s|%f\nGo, gateway, p99|%[1]s|%[3]f\n", subject, p50-timer, p99-timer)
		}
	}
	for turn := 0; turn < 101; turn++ {
		rate("bwmarrin", 100000, peer)
		rate("Next", 100000, ours)
	}
	keyed := must(sleet.Open(os.Args[1] + " machine=2 streams=2"))
	first, second := keyed.Stream(0), keyed.Stream(1)
	for turn := 0; turn < 7; turn++ {
		const calls = 3000000 // long enough for the kernel to give each thread a CPU
		rate("bwmarrin", calls, peer, peer)
		rate("Next", calls, ours, ours)
		rate("a stream each", calls, func() { must(first.Next()) }, func() { must(second.Next()) })
	}
}
