# What `cdir lock new --profile NAME` adds to a draft.
# A rule with `when` applies only if one of those files is in the project's root.
# `detectCommand` takes the test command that projects.yaml finds under that name.

apple:
  - keep:
      - kind: no-new-dependency
    deny:
      - Pods/**
      - Carthage/**
      - Podfile.lock
      - Package.resolved
      - Cartfile.resolved
      - Gemfile.lock
      - "*.p8"
      - "*.mobileprovision"
      - "*.cer"
      - "**/DerivedData/**"
  # XcodeGen and Tuist generate these, so an edit by hand would be lost.
  - when: [project.yml, Project.swift]
    deny: ["*.xcodeproj/**", "*.xcworkspace/**"]
  - when: [Package.swift]
    verifyCommand: swift test

rust:
  - keep: [{ kind: no-new-dependency }]
    deny: [rust-toolchain, rust-toolchain.toml, "vendor/**"]
    detectCommand: rust

node:
  - keep: [{ kind: no-new-dependency }]
    deny: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock]
    detectCommand: node

python:
  - keep: [{ kind: no-new-dependency }]
    deny: [uv.lock, poetry.lock, pdm.lock, Pipfile.lock]
    detectCommand: python

go:
  - keep: [{ kind: no-new-dependency }]
    deny: [go.sum, go.work.sum, "vendor/**"]
    detectCommand: go
