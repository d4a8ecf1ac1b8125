version: "2"
run:
  build-tags: [integration]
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
      rules:
        backend:
          files: ["**/backend/**"]
          deny:
            - {pkg: charm.land, desc: nothing under backend knows of the console}
            - {pkg: pooldeck/ui, desc: imports point from ui to views to backend}
            - {pkg: pooldeck/views, desc: imports point from ui to views to backend}
        console:
          files: ["**/ui/**", "**/views/**", "!$test"]
          deny:
            - {pkg: pooldeck/backend/providers, desc: the console asks a pool what it supports}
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
