package sleet

// The C library is compiled into the program, one folder a package: see core/package.go.

// #cgo CFLAGS: -DSLEET_NO_INLINE -I${SRCDIR}/internal/core/include
import "C"

import (
	_ "sleet/internal/core"
	_ "sleet/internal/core/api"
	_ "sleet/internal/core/base"
	_ "sleet/internal/core/clock"
	_ "sleet/internal/core/ids"
	_ "sleet/internal/core/keeper"
	_ "sleet/internal/core/lanes"
	_ "sleet/internal/core/mint"
	_ "sleet/internal/core/options"
	_ "sleet/internal/core/registry"
	_ "sleet/internal/core/registry/directory"
	_ "sleet/internal/core/segment"
)
