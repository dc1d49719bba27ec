package postgresql // see core/package.go

// #cgo CFLAGS: -std=gnu11 -DNDEBUG -D_GNU_SOURCE -DSLEET_STANDALONE -I../.. -I../../include -I../../../arch -I../../../arch/native -I..
// #cgo pkg-config: libpq
import "C"
import _ "sleet/internal/arch"
import _ "sleet/internal/core"
