//go:build !amd64 && !arm64

package line

const hasCounter = false

func counter() uint64 { return 0 }
