version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - funlen
    - gocognit
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    funlen:
      lines: 70
      statements: -1
    gocognit:
      min-complexity: 30
    depguard:
      rules:
        stack:
          deny:
            - pkg: sigs.k8s.io/controller-runtime
              desc: templet is built on client-go alone
        base:
          files: ["**/api/*.go", "**/internal/base/**", "**/internal/object/*.go"]
          list-mode: lax
          allow: [github.com/templet-io/templet/api, github.com/templet-io/templet/internal/base]
          deny:
            - {pkg: github.com/templet-io/templet, desc: the base imports no other layer}
        stages:
          files: ["**/resolve/*.go", "**/render/*.go", "**/outputs/*.go", "**/internal/health/*.go"]
          list-mode: lax
          allow: [github.com/templet-io/templet/api, github.com/templet-io/templet/internal/base, github.com/templet-io/templet/internal/object, github.com/templet-io/templet/internal/testing]
          deny:
            - {pkg: github.com/templet-io/templet, desc: a stage imports only the base}
        apply:
          files: ["**/apply/**"]
          list-mode: lax
          allow: [github.com/templet-io/templet/api, github.com/templet-io/templet/internal/base, github.com/templet-io/templet/internal/object, github.com/templet-io/templet/internal/apply, github.com/templet-io/templet/internal/testing]
          deny:
            - {pkg: github.com/templet-io/templet, desc: a stage imports only the base}
        engine:
          files: ["**/internal/engine/**"]
          deny:
            - {pkg: github.com/templet-io/templet/informers, desc: the engine also runs without a cluster}
            - {pkg: github.com/templet-io/templet/controller, desc: the controller imports the engine}
            - {pkg: github.com/templet-io/templet/internal/cli, desc: the commands import the engine}
        controller:
          files: ["**/controller/**", "**/informers/*.go", "**/metrics/*.go"]
          deny:
            - {pkg: github.com/templet-io/templet/internal/cli, desc: the commands import the controller}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [funlen, gocognit]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/templet-io/templet]
