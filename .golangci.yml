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
        stages:
          files: ["**/resolve/*.go", "**/render/*.go", "**/apply/*.go", "**/outputs/*.go", "!**/internal/**"]
          deny:
            - {pkg: github.com/templet-io/templet/resolve, desc: no stage imports another}
            - {pkg: github.com/templet-io/templet/render, desc: no stage imports another}
            - {pkg: github.com/templet-io/templet/apply, desc: no stage imports another}
            - {pkg: github.com/templet-io/templet/outputs, desc: no stage imports another}
            - {pkg: github.com/templet-io/templet/controller, desc: the controller imports the stages}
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
