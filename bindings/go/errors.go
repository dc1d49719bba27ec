package sleet

// #include <sleet.h>
import "C"

import (
	"fmt"
	"runtime"
)

// A Code is one of libsleet's error codes. Test for one with errors.Is.
type Code int

// The codes are those of sleet.h, which says how to recover from each.
const (
	ErrInvalid   Code = C.SLEET_EINVAL     // a wrong option or argument
	ErrAgain     Code = C.SLEET_EAGAIN     // no ID is available without waiting, or in time
	ErrBusy      Code = C.SLEET_EBUSY      // the machine ID is held or reserved, or none is free
	ErrClock     Code = C.SLEET_ECLOCK     // the clock is behind, stands still or stepped too far
	ErrLease     Code = C.SLEET_ELEASE     // the registry cannot be written, or the ID was lost
	ErrExhausted Code = C.SLEET_EEXHAUSTED // the layout's time is used up
	ErrIO        Code = C.SLEET_EIO        // the registry or the system failed
	ErrClosed    Code = C.SLEET_ECLOSED    // the generator is closed
)

func (c Code) Error() string {
	return "sleet: " + C.GoString(C.sleet_strerror(C.int(c)))
}

// An Error is a failure, with libsleet's code and message.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return "sleet: " + e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

func newError(failure *C.sleet_error) error {
	return &Error{Code(failure.code), C.GoString(&failure.message[0])}
}

func invalid(format string, arguments ...any) error {
	return &Error{ErrInvalid, fmt.Sprintf(format, arguments...)}
}

// result turns what a minting call returned into Go's two values.
func (h *handle) result(id int64) (int64, error) {
	if id >= 0 {
		return id, nil
	}
	return 0, h.failure(Code(id))
}

// resultFor is result for a call with a time or an ID, which check may find to be at fault.
func (h *handle) resultFor(id int64, check func(*C.sleet_error) C.int) (int64, error) {
	defer runtime.KeepAlive(h)
	if id == int64(ErrClock) {
		var failure C.sleet_error
		if check(&failure) == C.SLEET_ECLOCK {
			return 0, newError(&failure)
		}
	}
	return h.result(id)
}

// failure adds the cause, which a code alone does not tell.
func (h *handle) failure(code Code) error {
	var failure C.sleet_error
	C.sleet_explain(h.gen, C.int(code), &failure)
	runtime.KeepAlive(h)
	return newError(&failure)
}
