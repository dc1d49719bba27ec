//go:build amd64 || arm64

package line

const hasCounter = true

// counter reads the CPU's cycle counter.
func counter() uint64
