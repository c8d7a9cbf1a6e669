name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # make compat builds the released commits.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        with:
          path: ~/.cache/templet
          key: tools-${{ hashFiles('tools/install.sh', 'tools/compat.sh', 'tools/*/go.sum', 'e2e/tools/*/go.sum') }}
      - name: Lint, check generated files and run make compat and make test
        run: bash .ci/run
  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        with:
          path: ~/.cache/templet
          key: image-${{ hashFiles('tools/install.sh', 'e2e/tools/*/go.sum') }}
      - run: make e2e-image
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        with:
          path: ~/.cache/templet
          key: kind-${{ hashFiles('tools/install.sh', 'e2e/tools/*/go.sum') }}
      - run: make e2e-kind
