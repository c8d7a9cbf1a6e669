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
        # Each top-level folder imports only itself and the layers below it.
        api:
          files: ["${base-path}/api/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
          deny:
            - {pkg: github.com/templet-io/templet, desc: api imports no other layer}
        internal:
          files: ["${base-path}/internal/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
          deny:
            - {pkg: github.com/templet-io/templet, desc: internal holds only leaves}
        apply:
          files: ["${base-path}/apply/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/apply
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        health:
          files: ["${base-path}/health/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/health
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        kinds:
          files: ["${base-path}/kinds/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/manifests/crds
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        kinds-tests:
          files: ["${base-path}/kinds/*_test.go"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/resolve
          deny:
            - {pkg: github.com/templet-io/templet, desc: "these tests compare a CRD with resolve, and need no other part"}
        metrics:
          files: ["${base-path}/metrics/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/metrics
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        outputs:
          files: ["${base-path}/outputs/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/outputs
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        render:
          files: ["${base-path}/render/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/render
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        resolve:
          files: ["${base-path}/resolve/**"]
          list-mode: lax
          allow:
            - github.com/templet-io/templet/api
            - github.com/templet-io/templet/internal
            - github.com/templet-io/templet/resolve
          deny:
            - {pkg: github.com/templet-io/templet, desc: a part imports only api and internal}
        engine:
          files: ["${base-path}/engine/**"]
          deny:
            - {pkg: github.com/templet-io/templet/informers, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/controller, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/cli, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/e2e, desc: imports point down the layers}
        informers:
          files: ["${base-path}/informers/**"]
          deny:
            - {pkg: github.com/templet-io/templet/engine, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/controller, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/cli, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/e2e, desc: imports point down the layers}
        controller:
          files: ["${base-path}/controller/**"]
          deny:
            - {pkg: github.com/templet-io/templet/cli, desc: imports point down the layers}
            - {pkg: github.com/templet-io/templet/e2e, desc: imports point down the layers}
        cli:
          files: ["${base-path}/cli/**"]
          deny:
            - {pkg: github.com/templet-io/templet/e2e, desc: imports point down the layers}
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
