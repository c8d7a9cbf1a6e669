#!/bin/sh
# Puts one tool in the cache, unless it is there, and prints its path.
# Usage: install.sh control-plane | etcdutl | kwok | controller-gen | golangci-lint | actionlint | kind | helm3 | helm4
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${TEMPLET_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/templet}
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
mkdir -p "$cache"
export CGO_ENABLED=0

say() { echo "$*" >&2; }

# from_conda PREFIX PACKAGE... fails when there is no conda tool or no such package.
from_conda() {
	prefix=$1
	shift
	[ -n "$conda" ] && [ -n "$1" ] || return 1
	say "Installing $* from conda-forge"
	"$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
}

# tool NAME BINARY CONDA_PACKAGE GO_PACKAGE
tool() {
	binary=$cache/$1/bin/$2
	if [ ! -x "$binary" ] && ! from_conda "$cache/$1" "$3"; then
		say "Building $4"
		GOBIN=$cache/$1/bin go install "$4"
	fi
	echo "$binary"
}

# build MODULE_DIR OUTPUT PACKAGE [GO_BUILD_FLAG...] counts packages, since some builds take minutes.
build() {
	module=$root/$1 output=$2 package=$3
	shift 3
	[ -x "$output" ] && return
	say "Building $package"
	go -C "$module" build -v "$@" -o "$output" "$package" 2>&1 |
		awk '/ / { print; next } ++n % 200 == 0 { print "  " n " packages compiled"; fflush() }' >&2
	[ -x "$output" ]
}

control_plane() {
	if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
		echo "$KUBEBUILDER_ASSETS"
		return
	fi
	dir=$cache/kubernetes-1.34/bin
	if [ -z "$conda" ] || { [ ! -x "$dir/kubectl" ] && ! from_conda "${dir%/bin}" kubernetes-server=1.34 kubernetes-client=1.34; }; then
		version=$(go -C "$root/e2e/tools/kubernetes" list -m -f '{{.Version}}' k8s.io/kubernetes)
		dir=$cache/kubernetes-$version/bin
		minor=${version#v1.}
		stamp="-X k8s.io/component-base/version.gitVersion=$version -X k8s.io/component-base/version.gitMajor=1 -X k8s.io/component-base/version.gitMinor=${minor%.*}"
		[ -x "$dir/kubectl" ] || say "Building Kubernetes $version once: about 3,000 packages, or 10 minutes on two cores"
		for name in kube-apiserver kube-controller-manager kube-scheduler kubectl; do
			build e2e/tools/kubernetes "$dir/$name" "k8s.io/kubernetes/cmd/$name" -ldflags "$stamp"
		done
	fi
	# conda-forge's etcd is too old for streaming lists.
	build e2e/tools/etcd "$dir/etcd" go.etcd.io/etcd/server/v3
	echo "$dir"
}

case ${1:-} in
control-plane) control_plane ;;
etcdutl)
	binary=$cache/etcdutl-$(go -C "$root/e2e/tools/etcd" list -m -f '{{.Version}}' go.etcd.io/etcd/etcdutl/v3)
	build e2e/tools/etcd "$binary" go.etcd.io/etcd/etcdutl/v3
	echo "$binary"
	;;
kwok)
	binary=$cache/kwok-$(go -C "$root/e2e/tools/kwok" list -m -f '{{.Version}}' sigs.k8s.io/kwok)/bin/kwok
	[ -x "$binary" ] || say "Building kwok once: about 4 minutes on two cores"
	build e2e/tools/kwok "$binary" sigs.k8s.io/kwok/cmd/kwok
	echo "$binary"
	;;
controller-gen)
	binary=$cache/controller-gen-$(go -C "$root/tools/controller-gen" list -m -f '{{.Version}}' sigs.k8s.io/controller-tools)
	build tools/controller-gen "$binary" sigs.k8s.io/controller-tools/cmd/controller-gen
	echo "$binary"
	;;
golangci-lint) tool golangci-lint-2.12.2 golangci-lint golangci-lint=2.12.2 github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2 ;;
actionlint) tool actionlint-1.7.12 actionlint actionlint=1.7.12 github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
kind) tool kind-0.33.0 kind "" sigs.k8s.io/kind@v0.33.0 ;;
helm3) tool helm3 helm kubernetes-helm=3 helm.sh/helm/v3/cmd/helm@v3.22.1 ;;
helm4) tool helm4 helm kubernetes-helm=4 helm.sh/helm/v4/cmd/helm@v4.3.2 ;;
*)
	say "unknown tool: ${1:-}"
	exit 2
	;;
esac
