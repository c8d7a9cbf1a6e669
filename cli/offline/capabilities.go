package offline

import (
	"strings"

	"github.com/templet-io/templet/internal/external"
)

// Capabilities returns what a chart sees of the cluster.
func (o Options) Capabilities() external.Capabilities {
	capabilities := external.Capabilities{APIVersions: o.APIVersions, WithBuiltIn: true}
	if o.KubeVersion != "" {
		capabilities.KubeVersion = "v" + strings.TrimPrefix(o.KubeVersion, "v")
	}
	return capabilities
}
