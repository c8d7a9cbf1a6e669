#!/bin/sh
# Builds past releases, each once, into a folder with its source and bin/templet.
# Usage: compat.sh releases   prints the folder of each release, oldest first, with colons between them
#        compat.sh release    prints the folder of the latest release
set -eu

# Oldest first. Add each new release at the end.
commits='cf8848f99bb895e4d0c09dcc7cc9151547e761ec 4a62a2a5ad265ceaf8e94fb460c218cd5ae498dd'

cd "$(dirname "$0")/.."
cache=${TEMPLET_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/templet}
export CGO_ENABLED=0

say() { echo "$*" >&2; }

# build COMMIT sets release to its folder. The binary comes last, so an interrupted build starts over.
build() {
	release=$cache/release-$1
	[ ! -x "$release/bin/templet" ] || return 0
	if ! git cat-file -e "$1^{commit}" 2>/dev/null; then
		say "The released commit $1 is not in this clone. If it is shallow, run: git fetch --unshallow"
		exit 1
	fi
	say "Building the release $1"
	mkdir -p "$release"
	git archive "$1" | tar -x -C "$release"
	go -C "$release" build -buildvcs=false -ldflags '-s -w' -o bin/templet.partial .
	mv "$release/bin/templet.partial" "$release/bin/templet"
}

case ${1:-} in
release)
	build "${commits##* }"
	echo "$release"
	;;
releases)
	folders=
	for commit in $commits; do
		build "$commit"
		folders=${folders:+$folders:}$release
	done
	echo "$folders"
	;;
*)
	say "usage: compat.sh releases | release"
	exit 2
	;;
esac
