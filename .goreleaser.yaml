version: 2
project_name: bungyo
builds:
  - env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    mod_timestamp: "{{.CommitTimestamp}}"
archives:
  - formats: [tar.gz]
    files: [README.md, CHANGELOG.md, LICENSE, "docs/*", bench/README.md, "examples/*"]
changelog:
  disable: true
