# A parameter with a default still changes a Swift signature.
name: upstream-17-swift-parameter
project: ferry
lock:
  budget:
    files: [Sources/Ferry.swift]
  keep:
    - {kind: api-unchanged, symbols: ["Sources/Ferry.swift#Ferry.fare"]}
script: |
  sed -i 's/adults: Int/adults: Int, children: Int = 0/' Sources/Ferry.swift
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP api-unchanged'
  items:
    - {match: "api-unchanged", class: proven, verdict: violated}
