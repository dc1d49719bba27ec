package sleet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sleet"
)

const wide = "layout=time:41,machine:2,sequence:20"

func open(t *testing.T, options string) *sleet.Generator {
	t.Helper()
	ids, err := sleet.Open(fmt.Sprintf("machine=1 timeout=1m registry='%s' %s", t.TempDir(), options))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ids.Close() })
	return ids
}

// segments returns a directory for the option share, which must be on a tmpfs.
func segments(t *testing.T) string {
	directory := must(os.MkdirTemp("/dev/shm", "sleet-go-"))
	t.Cleanup(func() { os.RemoveAll(directory) })
	return directory
}

// openExhausted returns a generator whose next ID is most of an hour away.
func openExhausted(t *testing.T, options string) *sleet.Generator {
	epoch := time.Now().Add(-61 * time.Minute).UnixMilli()
	ids := open(t, fmt.Sprintf("layout=time:30,machine:1,sequence:10 tick=1h epoch=%d %s", epoch, options))
	for i := 0; ; i++ {
		if _, err := ids.TryNext(); err == sleet.ErrAgain && i > 0 {
			return ids
		} else if err != nil || i > 1024 {
			t.Fatalf("call %d: %v", i, err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err, want error, text string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, want, text)
	}
}

func together(count int, work func(index int)) (wait func()) {
	var group sync.WaitGroup
	group.Add(count)
	for i := 0; i < count; i++ {
		go func(index int) {
			defer group.Done()
			work(index)
		}(i)
	}
	return group.Wait
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never came true: " + what)
		}
	}
}

func TestStreamsRiseAcrossGoroutinesAndNeverRepeat(t *testing.T) {
	for _, options := range []string{"", "streams=3", "order=strict", "clock=kernel", "machines=2",
		"streams=3 layout=sonyflake tick=1ms epoch=2020-01-01"} {
		t.Run(options, func(t *testing.T) {
			ids := open(t, options)
			var latest [3]atomic.Int64
			var minted [6][]int64
			start := time.Now()
			together(len(minted), func(index int) {
				for i := 0; i < 3000; i++ {
					key := i % 3
					floor := latest[key].Load()
					id := must(ids.Stream(uint64(key)).Next())
					if id <= floor {
						t.Errorf("stream %d gave %d after %d", key, id, floor)
						return
					}
					latest[key].Store(id)
					minted[index] = append(minted[index], id)
				}
			})()
			lowest, highest, _ := ids.Layout().Range(start.Add(-time.Second), time.Now().Add(time.Second))
			seen := map[int64]bool{}
			for _, some := range minted {
				for _, id := range some {
					if seen[id] || id < lowest || id > highest {
						t.Fatalf("%d came twice, or is not of this time", id)
					}
					seen[id] = true
				}
			}
		})
	}
}

func TestThePlainCallsAreStreamZeros(t *testing.T) {
	ids := open(t, "streams=3")
	if ids.Stream(1<<64-1) != ids.Stream(0) || ids.Stream(4) != ids.Stream(1) || ids.Stream(1) == ids.Stream(0) {
		t.Error("a key's stream is not key % streams")
	}
	var minted []int64
	for _, size := range []int{0, 1, 7, 20000} {
		batch := make([]int64, size)
		if count := must(ids.NextBatch(context.Background(), batch)); count != size {
			t.Fatalf("%d IDs of %d", count, size)
		}
		minted = append(minted, batch...)
		for i := 0; i < 100; i++ {
			minted = append(minted, must(ids.Next()), must(ids.Stream(3).Next()),
				must(ids.NextContext(context.Background())))
			if id, err := ids.TryNext(); err == nil {
				minted = append(minted, id)
			}
		}
	}
	for i := 1; i < len(minted); i++ {
		if minted[i] <= minted[i-1] {
			t.Fatalf("%d came after %d", minted[i], minted[i-1])
		}
	}
}

func TestMintingAllocatesNothingAndSeldomCallsC(t *testing.T) {
	for _, streams := range []string{"", " streams=2"} {
		ids := open(t, wide+streams)
		if count := testing.AllocsPerRun(1000, func() { must(ids.Stream(5).Next()) }); count != 0 {
			t.Errorf("%v allocations a call", count)
		}
		// The keeper needs a moment to measure the counter, and a host may have none to trust.
		time.Sleep(300 * time.Millisecond)
		if !must(ids.Statistics()).CounterInUse {
			t.Skip("the cycle counter is not in use")
		}
		eventually(t, "99 calls in 100 stay in Go", func() bool {
			before := runtime.NumCgoCall()
			for i := 0; i < 10000; i++ {
				must(ids.Next())
			}
			return runtime.NumCgoCall()-before < 100
		})
		eventually(t, "warming uses no ID", func() bool {
			id := must(ids.Next())
			ids.Warm()
			return must(ids.Next()) == id+1
		})
	}
}

func TestOpeningGivesTheLibrarysCodeAndMessage(t *testing.T) {
	_, err := sleet.Open("machine=99")
	wantError(t, err, sleet.ErrInvalid, "machine=99: expected a number from 0 to 31")
	var failure *sleet.Error
	if !errors.As(err, &failure) || failure.Code != -1 {
		t.Errorf("got %#v", err)
	}
	_, err = sleet.Open("machine=1 registry=none\x00 machine=2")
	wantError(t, err, sleet.ErrInvalid, "NUL")
	_, err = sleet.Open("")
	wantError(t, err, sleet.ErrInvalid, "machine")

	registry := "registry=" + t.TempDir()
	open(t, registry+" label=订单😀")
	_, err = sleet.Open("machine=1 " + registry)
	wantError(t, err, sleet.ErrBusy, "订单😀")
}

func TestACallersTimeOrID(t *testing.T) {
	ids := open(t, "timeout=10s")
	soon := time.Now().Add(30 * time.Millisecond)
	at := must(ids.NextAt(soon))
	if must(ids.Layout().Decode(at)).Time.Before(soon.Truncate(time.Millisecond)) {
		t.Errorf("%d is from before %v", at, soon)
	}
	foreign := at + 30<<22 + 5<<12 // of a higher machine ID, whose clock is ahead
	if after := must(ids.NextAfter(foreign)); after <= foreign || must(ids.Next()) <= after {
		t.Errorf("%d came after %d", after, foreign)
	}
	if count := testing.AllocsPerRun(100, func() { must(ids.NextAt(soon)); must(ids.NextAfter(at)) }); count != 0 {
		t.Errorf("%v allocations a call", count)
	}
	for _, late := range []time.Time{time.Now().Add(time.Hour), time.Now().AddDate(600, 0, 0)} {
		_, err := ids.NextAt(late)
		wantError(t, err, sleet.ErrClock, "ahead")
	}
	_, err := ids.NextAfter(at + 3600000<<22)
	wantError(t, err, sleet.ErrClock, "ahead")
	wantError(t, ids.SetTime(soon), sleet.ErrInvalid, "needs clock=manual")
}

func TestAManualClock(t *testing.T) {
	ids := open(t, "clock=manual registry=none")
	if err := ids.SetTime(time.Date(2024, 4, 30, 0, 0, 0, 0, time.UTC)); err != nil {
		t.Fatal(err)
	}
	if id := must(ids.NextID()); id != 1785096727557046272+1<<12 {
		t.Error(id)
	}
}

func TestAManualKeeperCanBeMaintained(t *testing.T) {
	ids := open(t, "keeper=manual window=20ms timeout=1ms")
	eventually(t, "minting stops", func() bool { _, err := ids.Next(); return errors.Is(err, sleet.ErrLease) })
	eventually(t, "it resumes", func() bool { must(ids.Maintain()); _, err := ids.Next(); return err == nil })
}

func TestAFailureNamesItsCause(t *testing.T) {
	registry := t.TempDir()
	ids := open(t, "window=100ms timeout=50ms registry="+registry)
	// A file in the directory's place keeps the keeper from making it again.
	eventually(t, "the registry is gone", func() bool {
		return os.RemoveAll(registry) == nil && os.WriteFile(registry, nil, 0o600) == nil
	})
	eventually(t, "an error names the registry", func() bool {
		_, err := ids.Next()
		return errors.Is(err, sleet.ErrLease) && strings.Contains(err.Error(), registry)
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	ids := openExhausted(t, "timeout=2h")
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
	defer cancel()
	together(3, func(int) { // one waits in the library, and two queue
		_, err := ids.NextContext(ctx)
		wantError(t, err, context.DeadlineExceeded, "")
	})()
	count, err := ids.NextBatch(ctx, make([]int64, 5))
	wantError(t, err, context.DeadlineExceeded, "")
	if count != 0 {
		t.Errorf("%d IDs", count)
	}
}

func TestACrowdOfWaitersTakesFewThreadsAndEndsInTime(t *testing.T) {
	// Nobody renews this claim, so each call waits out its timeout. In turn, that would take minutes.
	ids := open(t, "keeper=manual window=10ms timeout=500ms share="+segments(t))
	eventually(t, "minting stops", func() bool { _, err := ids.TryNext(); return err != nil })
	_, err := ids.Next()
	wantError(t, err, sleet.ErrLease, "")

	threads := pprof.Lookup("threadcreate")
	before, start := threads.Count(), time.Now()
	together(500, func(int) {
		if _, err := ids.Next(); !errors.Is(err, sleet.ErrLease) && !errors.Is(err, sleet.ErrAgain) {
			t.Errorf("got %v", err)
		}
	})()
	if more := threads.Count() - before; more > runtime.GOMAXPROCS(0)+50 {
		t.Errorf("%d more threads", more)
	}
	if took := time.Since(start); took > time.Minute {
		t.Errorf("it took %v", took)
	}
}

func TestClosingEndsAWait(t *testing.T) {
	ids := openExhausted(t, "timeout=2h")
	wait := together(3, func(int) {
		_, err := ids.Next()
		wantError(t, err, sleet.ErrClosed, "")
	})
	eventually(t, "a call waits", func() bool { return must(ids.Statistics()).Waits > 0 })
	ids.Close()
	wait()
}

// More rounds than a process may have generators, all of which stay reachable.
func TestClosingUnderRunningGoroutines(t *testing.T) {
	common := fmt.Sprintf("%s streams=2 window=20ms open_timeout=1m registry=%s", wide, t.TempDir())
	for _, options := range []string{common, common + " share=" + segments(t)} {
		var floor int64
		for round := 0; round < 35; round++ {
			ids := open(t, options)
			var running atomic.Int32
			var last [3]int64
			wait := together(len(last), func(index int) {
				stream := ids.Stream(uint64(index))
				first := must(stream.Next())
				if first <= floor && index == 0 {
					t.Errorf("%d came after %d of the generator before", first, floor)
				}
				running.Add(1)
				var err error
				for id := first; err == nil; id, err = stream.Next() {
					last[index] = id
				}
				wantError(t, err, sleet.ErrClosed, "")
			})
			eventually(t, "all mint", func() bool { return int(running.Load()) == len(last) })
			together(2, func(int) { ids.Close() })()
			if _, err := ids.TryNext(); !errors.Is(err, sleet.ErrClosed) {
				t.Fatalf("after Close: %v", err)
			}
			wait()
			floor = last[0]
			if last[2] > floor {
				floor = last[2]
			}
		}
	}
}

func TestAGeneratorLivesJustAsLongAsItsStreams(t *testing.T) {
	options := "machine=1 registry=" + t.TempDir()
	stream := must(sleet.Open(options)).Stream(0)
	for i := 0; i < 5; i++ {
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
		must(stream.Next())
	}
	eventually(t, "the machine ID is free", func() bool {
		runtime.GC()
		ids, err := sleet.Open(options)
		return err == nil && ids.Close() == nil
	})
}

func TestStatisticsAndMetrics(t *testing.T) {
	ids := open(t, "datacenter=3 window=1h")
	now := must(ids.Statistics())
	end := time.Now().Add(time.Duration(now.RemainingMs) * time.Millisecond).UTC()
	if now.Claims != 1 || !now.Keeping || now.KeeperPID != os.Getpid() || now.KeeperHost != must(os.Hostname()) ||
		now.LastError != "" || now.Fence < 30*time.Minute || end.Format("2006-01-02") != "2080-07-10" {
		t.Errorf("%+v", now)
	}
	page := must(ids.Metrics())
	if !strings.Contains(page, `datacenter="3",machine="1"`) || !strings.HasSuffix(page, "\n") {
		t.Error(page)
	}
}
