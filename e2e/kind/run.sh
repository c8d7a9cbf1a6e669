#!/bin/sh
# Creates the kind cluster KIND_CLUSTER, runs the e2e suite against IMAGE in it, and deletes it.
set -eu
cd "$(dirname "$0")/../.."
kind=$(tools/install.sh kind)
work=$(mktemp -d)
kubectl() { "$KUBEBUILDER_ASSETS/kubectl" --kubeconfig "$work/kubeconfig" "$@"; }

# If a cluster of this name exists, this fails before the trap could delete it.
"$kind" create cluster --name "$KIND_CLUSTER" --kubeconfig "$work/kubeconfig" --wait 2m
trap '"$kind" delete cluster --name "$KIND_CLUSTER" --kubeconfig "$work/kubeconfig"; rm -rf "$work"' EXIT
"$kind" load docker-image --name "$KIND_CLUSTER" "$IMAGE"
kubectl kustomize e2e/kind | sed "s|image: templet:dev\$|image: $IMAGE|" | kubectl apply -f -
kubectl --namespace templet-system rollout status deployment/templet --timeout 3m

make e2e-existing E2E_KUBECONFIG="$work/kubeconfig" || {
	kubectl --namespace templet-system logs --selector app.kubernetes.io/name=templet --tail 200
	exit 1
}
