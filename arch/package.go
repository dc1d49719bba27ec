// Package arch gives the Go binding these headers: see core/package.go.
package arch

import "embed"

//go:embed *.h */*.h
var _ embed.FS
