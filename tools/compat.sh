#!/bin/sh
# Holds the working tree to the last release.
# Usage: compat.sh release   prints a folder with the release's source and bin/templet
#        compat.sh api       fails if the exported Go API has changed incompatibly
set -eu

commit=cf8848f99bb895e4d0c09dcc7cc9151547e761ec
# Exported signatures lead to these types of internal/object, so other programs can use their members.
reachable='ID|Live|Ref|Rendered|Resource'

cd "$(dirname "$0")/.."
cache=${TEMPLET_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/templet}
release=$cache/release-$commit
export CGO_ENABLED=0

say() { echo "$*" >&2; }

# The binary comes last, so an interrupted build starts over.
build_release() {
	[ ! -x "$release/bin/templet" ] || return 0
	if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
		say "The released commit $commit is not in this clone. If it is shallow, run: git fetch --unshallow"
		exit 1
	fi
	say "Building the release, $commit"
	mkdir -p "$release"
	git archive "$commit" | tar -x -C "$release"
	go -C "$release" build -buildvcs=false -ldflags '-s -w' -o bin/templet.partial .
	mv "$release/bin/templet.partial" "$release/bin/templet"
}

# compare PACKAGE PATTERN fails on the incompatible changes that match. apidiff itself exits with 0 on them.
compare() {
	stored=$release/apidiff/$(echo "$1" | tr / _)
	if [ ! -f "$stored" ]; then
		mkdir -p "$release/apidiff"
		(cd "$release" && "$apidiff" -w "$stored.partial" "$1") && mv "$stored.partial" "$stored" || return 1
	fi
	changes=$("$apidiff" -incompatible -allow-internal "$stored" "$1") || return 1
	changes=$(echo "$changes" | grep -E "$2") || return 0
	say "$1:"
	say "$changes"
	return 1
}

check_api() {
	apidiff=$(tools/install.sh apidiff)
	module=$(go -C "$release" list -m)
	packages=$(go -C "$release" list -f '{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}' ./...)
	broken=
	for package in $packages; do
		case $package/ in
		"$module/internal/object/") compare "$package" "^- (\(\*)?($reachable)[).:]" || broken=1 ;;
		*/internal/*) ;;
		*) compare "$package" . || broken=1 ;;
		esac
	done
	if [ -n "$broken" ]; then
		say "The exported Go API must keep working as in $commit; see \"Promises to users\" in CONTRIBUTING.md"
		exit 1
	fi
	say "The exported Go API is compatible with the release"
}

case ${1:-} in
release)
	build_release
	echo "$release"
	;;
api)
	build_release
	check_api
	;;
*)
	say "usage: compat.sh release | api"
	exit 2
	;;
esac
