// Package core is how the Go binding carries the C library. It sees this folder through a link.
//
// Go compiles only the C files that lie beside a Go file, so each folder has a package.go. Each
// imports this package, whose embedded files reach no program. They make `go mod vendor` copy every
// header, and make Go compile all folders again when one of them has changed.
package core

import "embed"

//go:embed */*.[ch] */*/*.[ch]
var _ embed.FS
