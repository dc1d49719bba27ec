//go:build !cgo

package sleet

// Without cgo, this is the compiler's message.
const _ int = "sleet is partly C: install a C compiler, and set CGO_ENABLED=1"
