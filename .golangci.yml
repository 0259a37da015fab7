version: "2"
run:
  build-tags: [optin]
linters:
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # Each rule lists all that a layer may import of bungyo.
        front:
          list-mode: lax
          files: ["**/internal/front/**", "!**/front/report/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/base
            - bungyo/internal/config
            - bungyo/internal/demo
            - bungyo/internal/eval
            - bungyo/internal/event
            - bungyo/internal/front
            - bungyo/internal/queue
            - bungyo/internal/session
        report:
          list-mode: lax
          files: ["**/internal/front/report/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/agent/ledger
            - bungyo/internal/base
            - bungyo/internal/event
            - bungyo/internal/llm/catalogue
            - bungyo/internal/store
        session:
          list-mode: lax
          files: ["**/internal/session/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/access
            - bungyo/internal/agent
            - bungyo/internal/base
            - bungyo/internal/config
            - bungyo/internal/delegation
            - bungyo/internal/event
            - bungyo/internal/llm
            - bungyo/internal/repo
            - bungyo/internal/role
            - bungyo/internal/sandbox
            - bungyo/internal/secret
            - bungyo/internal/session/doctor
            - bungyo/internal/session/input
            - bungyo/internal/store
        input:
          list-mode: lax
          files: ["**/internal/session/input/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/agent/ledger
            - bungyo/internal/agent/tools
            - bungyo/internal/base
            - bungyo/internal/config
            - bungyo/internal/event
            - bungyo/internal/llm/catalogue
            - bungyo/internal/repo/source
            - bungyo/internal/role/orchestrator
            - bungyo/internal/secret
        doctor:
          list-mode: lax
          files: ["**/internal/session/doctor/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/agent/ledger
            - bungyo/internal/base
            - bungyo/internal/config
            - bungyo/internal/event
            - bungyo/internal/llm
            - bungyo/internal/repo
            - bungyo/internal/role/codex
            - bungyo/internal/role/implementer
            - bungyo/internal/role/orchestrator
            - bungyo/internal/sandbox
            - bungyo/internal/secret
            - bungyo/internal/session/input
        orchestrator:
          list-mode: lax
          files: ["**/internal/role/orchestrator/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/agent
            - bungyo/internal/base
            - bungyo/internal/delegation
            - bungyo/internal/event
            - bungyo/internal/llm$
            - bungyo/internal/repo/project
            - bungyo/internal/repo/source
            - bungyo/internal/role/scout
        role:
          list-mode: lax
          files: ["**/internal/role/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/agent
            - bungyo/internal/base
            - bungyo/internal/config
            - bungyo/internal/delegation
            - bungyo/internal/event
            - bungyo/internal/llm
            - bungyo/internal/repo
            - bungyo/internal/role
            - bungyo/internal/sandbox
        delegation:
          list-mode: lax
          files: ["**/internal/delegation/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/access
            - bungyo/internal/agent
            - bungyo/internal/base
            - bungyo/internal/delegation
            - bungyo/internal/event
            - bungyo/internal/repo
            - bungyo/internal/sandbox
            - bungyo/internal/secret
        agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/access
            - bungyo/internal/agent
            - bungyo/internal/base
            - bungyo/internal/config
            - bungyo/internal/event
            - bungyo/internal/llm
            - bungyo/internal/repo/check
            - bungyo/internal/repo/source
            - bungyo/internal/sandbox
        llm:
          list-mode: lax
          files: ["**/internal/llm/**", "!**/llmtest/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/base
            - bungyo/internal/event
            - bungyo/internal/llm
        repo:
          list-mode: lax
          files: ["**/internal/repo/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/base
            - bungyo/internal/event
            - bungyo/internal/repo
            - bungyo/internal/sandbox
            - bungyo/internal/secret
        confinement:
          list-mode: lax
          files: ["**/internal/sandbox/**", "!**/sandbox/furnish/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/base
            - bungyo/internal/sandbox/helper
            - bungyo/internal/sandbox/proxy
            - bungyo/internal/secret
        furnish:
          list-mode: lax
          files: ["**/internal/sandbox/furnish/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/base
            - bungyo/internal/repo/toolchain
            - bungyo/internal/sandbox
            - bungyo/internal/secret
        config:
          list-mode: lax
          files: ["**/internal/config/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/access
            - bungyo/internal/base
            - bungyo/internal/event
            - bungyo/internal/llm/catalogue
        access:
          list-mode: lax
          files: ["**/internal/access/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/access
            - bungyo/internal/base
            - bungyo/internal/event
        bottom:
          list-mode: lax
          files: ["**/internal/base/**", "**/internal/event/**", "**/internal/secret/**", "**/internal/store/**", "!$test"]
          deny: [{pkg: bungyo/internal/}]
          allow:
            - bungyo/internal/base
            - bungyo/internal/event
            - bungyo/internal/llm/catalogue
    gocognit:
      min-complexity: 30
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 140
      tab-len: 1
      reformat-tags: false
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
