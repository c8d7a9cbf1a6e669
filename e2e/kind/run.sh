#!/bin/sh
# Usage: run.sh go test ./e2e [FLAG...]
# Creates the kind cluster KIND_CLUSTER, runs the e2e suite against IMAGE in it, and deletes it.
# CONTAINER_TOOL is the docker or podman that holds IMAGE, which is for IMAGE_ARCH. KIND_IMAGE may name the node's image.
set -eu
cd "$(dirname "$0")/../.."
kind=$(tools/install.sh kind)
work=$(mktemp -d)
case $CONTAINER_TOOL in *podman*) export KIND_EXPERIMENTAL_PROVIDER=podman ;; esac
kubectl() { "$KUBEBUILDER_ASSETS/kubectl" --kubeconfig "$work/kubeconfig" "$@"; }

# If a cluster of this name exists, this fails before the trap could delete it.
"$kind" create cluster --name "$KIND_CLUSTER" --kubeconfig "$work/kubeconfig" --wait 2m ${KIND_IMAGE:+--image "$KIND_IMAGE"}
trap '"$kind" delete cluster --name "$KIND_CLUSTER" --kubeconfig "$work/kubeconfig"; rm -rf "$work"' EXIT
# `kind load docker-image` works only with Docker.
$CONTAINER_TOOL save --output "$work/image.tar" "$IMAGE"
"$kind" load image-archive --name "$KIND_CLUSTER" "$work/image.tar"
# The manifests must work as they ship, before they are changed for the suite.
for manifests in manifests e2e/kind; do
	kubectl kustomize $manifests | sed "s|image: templet:dev\$|image: $IMAGE|" | kubectl apply -f -
	kubectl --namespace templet-system rollout status deployment/templet --timeout 3m
done
# The tests expect that nothing binds a claim.
kubectl delete storageclass standard

# The suite runs on the node, so that the API server and the controller reach what it serves from loopback.
KIND_NODE=$("$kind" get nodes --name "$KIND_CLUSTER")
export KIND_NODE
mkdir -p "$work/templet/bin/helm3" "$work/templet/bin/helm4"
cp -R Dockerfile README.md cli docs e2e examples manifests "$work/templet"
cp "bin/image/templet-linux-$IMAGE_ARCH" "$work/templet/bin/templet"
if [ "$(uname)" = Linux ]; then
	cp "$HELM3" "$work/templet/bin/helm3/helm"
	cp "$HELM4" "$work/templet/bin/helm4/helm"
else
	unset HELM3 HELM4
fi
$CONTAINER_TOOL cp "$work/templet" "$KIND_NODE:/templet"

CGO_ENABLED=0 GOOS=linux GOARCH=$IMAGE_ARCH "$@" -exec "'$PWD/e2e/kind/on-node.sh'" || {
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
