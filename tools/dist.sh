#!/bin/sh
# Writes dist/: a binary for each of PLATFORMS, install.yaml for IMAGE, the optional kinds.yaml, schemas for editors, and their checksums.
set -eu
cd "$(dirname "$0")/.."
rm -rf dist
mkdir dist

for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/} suffix=
	[ "$os" = windows ] && suffix=.exe
	echo "Building for $platform"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "$LDFLAGS" -o "dist/templet-$os-$arch$suffix" .
done

"$KUBEBUILDER_ASSETS/kubectl" kustomize manifests | sed "s|image: templet:dev\$|image: $IMAGE|" >dist/install.yaml
grep -qF "image: $IMAGE" dist/install.yaml
cp manifests/kinds.yaml dist/

CGO_ENABLED=0 go run ./tools/jsonschemas manifests/crds dist/schemas

cd dist
if command -v sha256sum >/dev/null; then sum=sha256sum; else sum="shasum -a 256"; fi
$sum install.yaml kinds.yaml templet-* schemas/* >checksums.txt
cat checksums.txt
