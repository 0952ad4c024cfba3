# What `cdir lock new --profile NAME` adds to a draft.
# A rule with `when` applies only if one of those files is in the project's root.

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
