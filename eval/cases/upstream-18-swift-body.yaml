# The body of a Swift method may change.
name: upstream-18-swift-body
project: ferry
lock:
  budget:
    files: [Sources/Ferry.swift]
  keep:
    - {kind: api-unchanged, symbols: ["Sources/Ferry.swift#Ferry.fare"]}
script: |
  sed -i 's/12/14/' Sources/Ferry.swift
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "api-unchanged", class: proven, verdict: held}
