# What is known about Swift as data. rules/common.yaml explains each key.

harness:
  sources: [swift]
  testFiles: ["*Tests.swift"]
  testMarks: ['(?m)^\s*import XCTest\b']
  buildFiles: [Package.swift, "*.pbxproj", "*.xcscheme", "*.xctestplan"]

toolchains:
  languages: { Swift: [swift] }
  tools:
    - { words: 'swift\s+(test|build|run)', covers: [Swift] }
    - { words: xcodebuild, covers: [Swift, Objective-C, Objective-C++] }
