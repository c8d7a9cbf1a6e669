// Command templet is the controller and its offline tools.
package main

import (
	"embed"
	"os"

	"github.com/templet-io/templet/internal/cli"
)

//go:embed manifests/crds/templates.*.yaml
var crds embed.FS

func main() {
	os.Exit(cli.Main(crds))
}
