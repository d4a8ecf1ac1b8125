version: "2"
run:
  build-tags: [integration, karpenter]
  allow-serial-runners: true
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      # Imports point one way: main → internal → ui → views → backend. Tests may
      # reach up for the sandbox and the rig that runs pooldeck against it.
      rules:
        below-internal:
          files: ["**/backend/**", "**/ui/**", "**/views/**", "**/keymap/**", "**/themes/**", "!$test"]
          deny:
            - {pkg: pooldeck/internal, desc: internal stands above everything else}
        below-ui:
          files: ["**/views/**", "**/keymap/**", "**/themes/**"]
          deny:
            - {pkg: pooldeck/ui, desc: ui stands above views}
        below-views:
          files: ["**/keymap/**", "**/themes/**"]
          deny:
            - {pkg: pooldeck/views, desc: views stands above keymap and themes}
        backend:
          files: ["**/backend/**"]
          deny:
            - {pkg: charm.land, desc: nothing under backend knows of the console}
            - {pkg: pooldeck/ui, desc: nothing under backend knows of the console}
            - {pkg: pooldeck/views, desc: nothing under backend knows of the console}
            - {pkg: pooldeck/keymap, desc: nothing under backend knows of the console}
            - {pkg: pooldeck/themes, desc: nothing under backend knows of the console}
        cloud-blind:
          files: ["**/ui/**", "**/views/**", "**/backend/fleet/**", "**/backend/ops/**", "**/backend/store/**", "**/backend/kube/**", "!$test"]
          deny:
            - {pkg: pooldeck/backend/providers, desc: ask a pool what it supports}
        providers:
          files: ["**/backend/providers/**", "!$test"]
          deny:
            - {pkg: pooldeck/backend/fleet, desc: a provider knows only its cloud}
            - {pkg: pooldeck/backend/ops, desc: a provider knows only its cloud}
            - {pkg: pooldeck/backend/store, desc: a provider knows only its cloud}
    errcheck:
      # A terminal that has gone away has nobody to tell.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pooldeck]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
