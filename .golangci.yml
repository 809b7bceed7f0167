version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - gocognit
    - misspell
    - nilerr
    - revive
    - unconvert
  settings:
    misspell:
      ignore-rules: [mosquitto]
    gocognit:
      min-complexity: 35
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
