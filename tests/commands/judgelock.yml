version: 1
testIntegrity:
  existingTests: immutable
  allowNewTests: false
  blockDeletedTests: true
  blockSnapshotChanges: false
  blockSkippedTests: true
  blockFocusedTests: true
  blockAssertionRemoval: true
  blockAssertionWeakening: true
  blockTimeoutIncreases: true
coverage:
  blockThresholdReductions: true
  blockNewExclusions: true
validation:
  protectScripts: true
  allowInspectionOnlyCompletion: false
  commands:
    - name: Unit_tests
      command: 'npm test -- --grep "a: b" # all'
      timeoutSeconds: 60
    - name: unit.tests
      command: npm run lint
      timeoutSeconds: 30
paths:
  testPatterns:
    - "**/*.{test,spec}.{js,ts}"
  snapshotPatterns:
    - "**/*.snap"
  protectedPatterns:
    - db\migrations/**
    - keys/[a-f]*
  ignoredPatterns:
    - dist/**
receipt:
  directory: .judgelock/receipts
  retainCommandOutputCharacters: 8000
ci:
  allowPolicyChanges: false
