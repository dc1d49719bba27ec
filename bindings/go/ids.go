package sleet

// #include <sleet.h>
//
// // By value: Go would move a buffer to the heap if C saw its address.
// typedef struct { unsigned char text[SLEET_ID_TEXT_SIZE]; int length; } spelling;
// static spelling spell(int64_t id, sleet_form form) {
//     spelling result;
//     result.length = sleet_format(id, form, (char *)result.text, sizeof result.text);
//     return result;
// }
import "C"

import (
	"database/sql/driver"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// An ID is an int64 that reaches JavaScript whole. JSON has it as a string, also in a slice or as a
// map's key, and database/sql stores it as an integer.
type ID int64

// String returns the decimal digits.
func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalText returns the decimal digits.
func (id ID) MarshalText() ([]byte, error) { return AppendFormat(nil, int64(id), Decimal) }

// UnmarshalText reads decimal digits. So JSON's numbers are refused: they may have been rounded.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text), Decimal)
	if err == nil {
		*id = ID(parsed)
	}
	return err
}

// Value returns the integer that a database stores.
func (id ID) Value() (driver.Value, error) { return int64(id), nil }

// Scan reads an integer column. For one that may be NULL, scan into a *ID.
func (id *ID) Scan(value any) error {
	switch value := value.(type) {
	case int64:
		*id = ID(value)
		return nil
	case []byte: // as MySQL's text protocol gives it
		return id.UnmarshalText(value)
	case string:
		return id.UnmarshalText([]byte(value))
	}
	return invalid("cannot scan %v (%T) into an ID: expected an integer", value, value)
}

// A Layout says what an ID's bits mean. It needs no generator.
type Layout struct {
	layout *C.sleet_layout
}

// Parts are the fields of an ID. One that the layout lacks is 0.
type Parts struct {
	Time                          time.Time // the start of the ID's tick, in UTC
	Datacenter, Machine, Sequence int64
}

// NewLayout reads the options layout, epoch and tick. An empty string gives Twitter's layout.
func NewLayout(options string) (*Layout, error) {
	if strings.ContainsRune(options, 0) {
		return nil, invalid("the options contain a NUL character")
	}
	var failure C.sleet_error
	layout := &Layout{C.sleet_layout_open(terminated(options), &failure)}
	if layout.layout == nil {
		return nil, newError(&failure)
	}
	runtime.SetFinalizer(layout, func(l *Layout) { C.sleet_layout_close(l.layout) })
	return layout, nil
}

// Decode takes an ID apart.
func (l *Layout) Decode(id int64) (Parts, error) {
	var parts C.sleet_parts
	status := C.sleet_decode(l.layout, C.int64_t(id), &parts)
	runtime.KeepAlive(l)
	if status != 0 {
		return Parts{}, invalid("%d is negative, or has more bits than the layout", id)
	}
	return Parts{time.UnixMilli(int64(parts.unix_ms)).UTC(),
		int64(parts.datacenter), int64(parts.machine), int64(parts.sequence)}, nil
}

// Range returns the ends of the IDs whose time is at or after from, and before to. Both ends belong
// to the range, as SQL's BETWEEN expects.
func (l *Layout) Range(from, to time.Time) (lowest, highest int64, err error) {
	var failure C.sleet_error
	status := C.sleet_range(l.layout, ceilingMs(from), ceilingMs(to),
		(*C.int64_t)(&lowest), (*C.int64_t)(&highest), &failure)
	runtime.KeepAlive(l)
	if status != 0 {
		return 0, 0, newError(&failure)
	}
	return lowest, highest, nil
}

// ceilingMs rounds up, since IDs bear whole milliseconds. It saturates where UnixMilli would wrap.
func ceilingMs(t time.Time) C.int64_t {
	const limit = math.MaxInt64/1000 - 1
	if t.Unix() > limit {
		return math.MaxInt64
	}
	if t.Unix() < -limit {
		return math.MinInt64
	}
	return C.int64_t(t.Add(time.Millisecond - 1).UnixMilli())
}

// A Form is a way to write an ID as text.
type Form int

// The forms are the same for every layout.
const (
	Decimal Form = C.SLEET_FORM_DECIMAL
	Padded  Form = C.SLEET_FORM_PADDED // 19 decimal digits
	Hex     Form = C.SLEET_FORM_HEX
	Base32  Form = C.SLEET_FORM_BASE32  // Crockford's, in 13 characters
	Base58  Form = C.SLEET_FORM_BASE58  // with Flickr's alphabet
	Base62  Form = C.SLEET_FORM_BASE62  // with the digits 0-9A-Za-z
	ZBase32 Form = C.SLEET_FORM_ZBASE32 // which bwmarrin/snowflake calls Base32
)

// Format writes an ID as text.
func Format(id int64, form Form) (string, error) {
	text, err := AppendFormat(make([]byte, 0, C.SLEET_ID_TEXT_SIZE), id, form)
	return string(text), err
}

// AppendFormat appends an ID's text to a buffer. With room for 19 bytes, it allocates nothing.
func AppendFormat(buffer []byte, id int64, form Form) ([]byte, error) {
	result := C.spell(C.int64_t(id), C.sleet_form(form))
	if result.length < 0 {
		return buffer, invalid("ID %d in form %d: expected an ID from 0, and a known form", id, form)
	}
	return append(buffer, unsafe.Slice((*byte)(&result.text[0]), result.length)...), nil
}

// Parse returns the ID that exactly this text spells.
func Parse(text string, form Form) (int64, error) {
	var failure C.sleet_error
	id := C.sleet_parse(terminated(text), C.size_t(len(text)), C.sleet_form(form), &failure)
	if id < 0 {
		return 0, newError(&failure)
	}
	return int64(id), nil
}

// Shard returns a number from 0 to shards-1, evenly spread at any rate of minting.
func Shard(id int64, shards int32) (int32, error) {
	shard := C.sleet_shard(C.int64_t(id), C.int32_t(shards))
	if shard < 0 {
		return 0, invalid("ID %d in %d shards: expected an ID from 0, and 1 shard or more", id, shards)
	}
	return int32(shard), nil
}
