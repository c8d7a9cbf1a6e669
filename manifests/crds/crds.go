// Package crds gives the binary the CRDs that are installed from this folder.
package crds

import "embed"

// Files has one CRD in each file.
//
//go:embed *.yaml
var Files embed.FS
