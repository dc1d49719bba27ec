// Prints Go's figures, as lines of "measure|subject|ns|bytes". The subjects take turns.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/bwmarrin/snowflake"

	"sleet"
)

// calls is the length of each loop.
var calls int

// measure runs the loops side by side.
func measure(subject string, loops ...func()) {
	var group sync.WaitGroup
	group.Add(len(loops))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	for _, loop := range loops {
		go func(loop func()) {
			defer group.Done()
			loop()
		}(loop)
	}
	group.Wait()
	took, ids := time.Since(start), float64(len(loops)*calls)
	runtime.ReadMemStats(&after)
	fmt.Printf("%s, goroutines: %d|%s|%f|%f\n", runtime.Version(), len(loops), subject,
		float64(took)/ids, float64(after.TotalAlloc-before.TotalAlloc)/ids)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	snowflake.NodeBits, snowflake.StepBits = 2, 20
	node, err := snowflake.NewNode(1)
	check(err)
	plain, err := sleet.Open(os.Args[1] + " machine=1")
	check(err)
	defer plain.Close()
	keyed, err := sleet.Open(os.Args[1] + " machine=2 streams=2")
	check(err)
	defer keyed.Close()

	peer := func() {
		for i := 0; i < calls; i++ {
			node.Generate()
		}
	}
	ours := func() {
		for i := 0; i < calls; i++ {
			_, err := plain.Next()
			check(err)
		}
	}
	stream := func(stream *sleet.Stream) func() {
		return func() {
			for i := 0; i < calls; i++ {
				_, err := stream.Next()
				check(err)
			}
		}
	}
	calls = 100000
	for turn := 0; turn < 301; turn++ {
		measure("bwmarrin", peer)
		measure("Next", ours)
	}
	calls = 3000000 // long enough for the kernel to give each thread a CPU
	for turn := 0; turn < 15; turn++ {
		measure("bwmarrin", peer, peer)
		measure("Next", ours, ours)
		measure("a stream each", stream(keyed.Stream(0)), stream(keyed.Stream(1)))
	}
}
