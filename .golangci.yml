version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - forbidigo
    - gocritic
    - gocognit
    - misspell
    - nilerr
    - revive
    - unconvert
  settings:
    forbidigo:
      forbid:
        - pattern: ^testing\.AllocsPerRun$
          msg: it counts the runtime's own allocations too; use allocs.Count
    misspell:
      ignore-rules: [mosquitto]
    gocognit:
      min-complexity: 35
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: internal/testkit/allocs/
        linters: [forbidigo]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
