#!/bin/sh
# Creates the kind cluster KIND_CLUSTER, runs the e2e suite against IMAGE in it, and deletes it.
# CONTAINER_TOOL is the docker or podman that holds IMAGE.
set -eu
cd "$(dirname "$0")/../.."
kind=$(tools/install.sh kind)
work=$(mktemp -d)
case $CONTAINER_TOOL in *podman*) export KIND_EXPERIMENTAL_PROVIDER=podman ;; esac
kubectl() { "$KUBEBUILDER_ASSETS/kubectl" --kubeconfig "$work/kubeconfig" "$@"; }

# If a cluster of this name exists, this fails before the trap could delete it.
"$kind" create cluster --name "$KIND_CLUSTER" --kubeconfig "$work/kubeconfig" --wait 2m
trap '"$kind" delete cluster --name "$KIND_CLUSTER" --kubeconfig "$work/kubeconfig"; rm -rf "$work"' EXIT
# `kind load docker-image` works only with Docker.
$CONTAINER_TOOL save --output "$work/image.tar" "$IMAGE"
"$kind" load image-archive --name "$KIND_CLUSTER" "$work/image.tar"
kubectl kustomize e2e/kind | sed "s|image: templet:dev\$|image: $IMAGE|" | kubectl apply -f -
kubectl --namespace templet-system rollout status deployment/templet --timeout 3m

make e2e-existing E2E_KUBECONFIG="$work/kubeconfig" || {
	kubectl --namespace templet-system logs --selector app.kubernetes.io/name=templet --tail 200
	exit 1
}

# The kubelet restarts a controller that exited or ran out of memory, and the suite might not notice.
restarts=$(kubectl --namespace templet-system get pods --selector app.kubernetes.io/name=templet -o 'jsonpath={..restartCount}')
case $restarts in *[1-9]*)
	echo "The controller was restarted during the suite:" >&2
	kubectl --namespace templet-system describe pods --selector app.kubernetes.io/name=templet >&2
	exit 1
	;;
esac
