package sleet

import (
	"errors"
	"runtime"
	"testing"
)

func TestAnOpenThatFailsLateFreesTheMachineID(t *testing.T) {
	options, find := "machine=1 registry="+t.TempDir(), findStream
	var opened *handle // so that its finalizer cannot do the work
	findStream = func(owner *handle, _ int, _ *Stream) Code {
		opened = owner
		return ErrLease
	}
	_, err := Open(options)
	findStream = find
	if opened == nil || !errors.Is(err, ErrLease) {
		t.Fatalf("got %v", err)
	}
	ids, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	ids.Close()
	runtime.KeepAlive(opened)
}
