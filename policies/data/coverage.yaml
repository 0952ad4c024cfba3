# Which languages a verifyCommand can exercise, going by the tools that it names.

# The names are those that users write in `verifyCovers`.
languages:
  TypeScript: [ts, tsx, mts, cts]
  JavaScript: [js, jsx, mjs, cjs]
  Swift: [swift]
  Objective-C: [m]
  Objective-C++: [mm]
  C/Obj-C header: [h]
  Python: [py]
  Go: [go]
  Rust: [rs]
  Ruby: [rb]
  PHP: [php]
  Java: [java]
  Kotlin: [kt]
  Scala: [scala]
  "C#": [cs]
  Dart: [dart]
  C: [c]
  C++: [cc, cpp, hpp]

# `words` is a regular expression, matched between word boundaries.
toolchains:
  - { words: tsc, covers: [TypeScript] }
  - { words: 'node\s+--test|npm|yarn|pnpm|vitest|jest|mocha', covers: [TypeScript, JavaScript] }
  - { words: 'swift\s+(test|build|run)', covers: [Swift] }
  - { words: xcodebuild, covers: [Swift, Objective-C, Objective-C++] }
  - { words: 'pytest|unittest|manage\.py\s+test', covers: [Python] }
  - { words: 'go\s+(test|build|vet)', covers: [Go] }
  - { words: 'cargo\s+(test|build|check|clippy|nextest)', covers: [Rust] }
  - { words: 'gradle|gradlew|mvn', covers: [Java, Kotlin] }

# What a `tests-pass` promise can run.
testsPass: [js, cjs, mjs, ts, cts, mts, py, rs, go]
