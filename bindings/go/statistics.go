package sleet

// #include <sleet.h>
import "C"

import (
	"runtime"
	"time"
)

// Statistics is a generator's health at one moment. With the option share, the counts are those of
// all members together.
type Statistics struct {
	ClockOffset    time.Duration // the generator's time minus the wall clock's
	StepsBack      uint64        // of the wall clock
	StepsForward   uint64        // of the wall clock
	Waits          uint64        // calls that had to wait
	Borrows        uint64        // spare blocks of IDs that were taken
	Fence          time.Duration // how long minting could go on if the registry failed now
	RegistryErrors uint64        // failed reads and writes
	Claims         uint64        // 1, plus one each time the machine ID was lost and claimed again
	RemainingMs    int64         // until the layout's end or cut-over; a Duration ends at 292 years
	CounterInUse   bool          // false while the kernel's clock stands in for the cycle counter
	Stalled        bool          // the option max_skew holds minting
	LastError      string        // empty if there has been none
	Keeping        bool          // this generator is the one that renews the claim
	Takeovers      uint64        // times that this work has passed to another member
	KeeperPID      int           // of the member that does it
	KeeperHost     string        // of that member
}

// Statistics returns the generator's health.
func (g *Generator) Statistics() (Statistics, error) {
	owner := g.first.owner
	var now C.sleet_statistics
	code := C.sleet_stats(owner.gen, &now, C.sizeof_sleet_statistics)
	runtime.KeepAlive(owner)
	if code != 0 {
		return Statistics{}, owner.failure(Code(code))
	}
	return Statistics{
		ClockOffset:    time.Duration(now.clock_offset_ns),
		StepsBack:      uint64(now.steps_back),
		StepsForward:   uint64(now.steps_forward),
		Waits:          uint64(now.waits),
		Borrows:        uint64(now.borrows),
		Fence:          time.Duration(now.fence_ns),
		RegistryErrors: uint64(now.registry_errors),
		Claims:         uint64(now.claims),
		RemainingMs:    int64(now.remaining_ms),
		CounterInUse:   now.counter_in_use != 0,
		Stalled:        now.stalled != 0,
		LastError:      C.GoString(&now.last_error[0]),
		Keeping:        now.keeping != 0,
		Takeovers:      uint64(now.takeovers),
		KeeperPID:      int(now.keeper_pid),
		KeeperHost:     C.GoString(&now.keeper_host[0]),
	}, nil
}

// Metrics returns the statistics in Prometheus text format.
func (g *Generator) Metrics() (string, error) {
	owner := g.first.owner
	page := make([]byte, 1)
	for {
		length := int(C.sleet_metrics(owner.gen, chars(page), C.size_t(len(page))))
		runtime.KeepAlive(owner)
		if length < 0 {
			return "", owner.failure(Code(length))
		}
		if length < len(page) {
			return string(page[:length]), nil
		}
		page = make([]byte, 2*length)
	}
}
