#!/bin/sh
# For `go test -exec`: runs a test binary on KIND_NODE, in the copy of the repository that run.sh has put there.
set -eu
binary=$1
shift
$CONTAINER_TOOL cp "$binary" "$KIND_NODE:/templet/bin/e2e.test"
# A node image has kubectl in /usr/bin.
exec $CONTAINER_TOOL exec --workdir /templet/e2e \
	--env TEMPLET_E2E_KUBECONFIG=/etc/kubernetes/admin.conf --env TEMPLET_E2E_LOOPBACK=true \
	--env TEMPLET_BINARY=/templet/bin/templet --env KUBEBUILDER_ASSETS=/usr/bin \
	--env "HELM3=${HELM3:+/templet/bin/helm3/helm}" --env "HELM4=${HELM4:+/templet/bin/helm4/helm}" \
	"$KIND_NODE" /templet/bin/e2e.test "$@"
