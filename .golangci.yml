version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    revive:
      # The default rules, less those that demand comments.
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
    depguard:
      # The direction of imports. In lax mode the longest matching prefix decides, and $ ends a name.
      rules:
        engine:
          list-mode: lax
          files: ["${base-path}/state/**", "${base-path}/watcher/**", "${base-path}/syncer/**", "${base-path}/fusefs/**"]
          deny:
            - {pkg: sync-agent/cmd, desc: commands use the engine and not the reverse}
            - {pkg: sync-agent/configs, desc: each package owns its Options and configs fills them in}
        state:
          list-mode: lax
          files: ["${base-path}/state/**"]
          allow: [sync-agent/state$, sync-agent/state/entry]
          deny:
            - {pkg: sync-agent/, desc: state imports only state/entry}
        watcher:
          list-mode: lax
          files: ["${base-path}/watcher/**"]
          allow: [sync-agent/state/entry]
          deny:
            - {pkg: sync-agent/state, desc: the watcher gives hints and keeps no record}
            - {pkg: sync-agent/syncer, desc: the syncer uses the watcher and not the reverse}
        movers:
          list-mode: lax
          files: ["${base-path}/syncer/store/**", "${base-path}/syncer/pace/**", "${base-path}/syncer/socket/**", "${base-path}/syncer/transfer/**"]
          allow: [sync-agent/state/entry]
          deny:
            - {pkg: sync-agent/state, desc: what moves bytes keeps no record}
            - {pkg: sync-agent/syncer$, desc: the syncer uses these packages and not the reverse}
        rig:
          list-mode: lax
          files: ["${base-path}/test/rig/**", "${base-path}/test/bench/**"]
          allow: [sync-agent/test/]
          deny:
            - {pkg: sync-agent/, desc: what judges the product shares no code with it}
  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint(f|ln)?)` is not checked'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [sync-agent]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
