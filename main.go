// Command templet is the controller and its offline tools.
package main

import (
	"os"

	// The image holds nothing but this binary. Without time zones, dateInZone would silently give UTC.
	_ "time/tzdata"

	// Charts are pulled over HTTPS. These roots are used only where the system has none.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/templet-io/templet/cli"
	"github.com/templet-io/templet/manifests/crds"
)

func main() {
	os.Exit(cli.Main(crds.Files))
}
