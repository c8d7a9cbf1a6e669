package causes

import (
	"regexp"
	"strings"
)

// harmless matches the phrases of Kubernetes and of container runtimes that hold only fixed words, numbers and the names of objects.
var harmless = regexp.MustCompile(strings.Join([]string{
	`^0/\d+ nodes are available: .*`,
	`^no nodes available to schedule pods`,
	`\b(secret|configmap|serviceaccount|persistentvolumeclaim|storageclass\.storage\.k8s\.io) "[a-z0-9.-]+" not found`,
	`couldn't find key [\w.-]+ in (Secret|ConfigMap) [a-z0-9./-]+`,
	`references non-existent (secret|config) key`,
	`exceeded quota: [a-z0-9.-]+(, (requested|used|limited): [\w./-]+=\w+(,[\w./-]+=\w+)*)*`,
	`failed quota: [a-z0-9.-]+: must specify [\w./-]*\w`,
	`violates PodSecurity "[a-z0-9.:]+"`,
	`admission webhook "[a-z0-9.-]+" denied the request`,
	`container has runAsNonRoot and image will run as root`,
	`^(Liveness|Readiness|Startup) probe (failed|errored)`,
	`HTTP probe failed with statuscode: \d+`,
	`^The node was low on resource: [a-z-]+`,
	`Multi-Attach error`,
	`executable file not found`,
	`\b(not found|no such host|no such file or directory|connection refused|permission denied|context deadline exceeded|i/o timeout|pull access denied|[Uu]nauthorized)\b`,
}, "|"))

// withoutValues keeps the parts of a quote that cannot hold a Secret's value. The rest may be a
// container's output, its command line or a webhook's answer.
func withoutValues(quote string) string {
	return strings.Join(harmless.FindAllString(quote, -1), ": ")
}
