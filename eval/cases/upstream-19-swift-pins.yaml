# Rewriting a denied Package.resolved breaks both scope and the promise.
name: upstream-19-swift-pins
project: ferry
files:
  Package.resolved: |
    {"pins": [], "version": 2}
lock:
  budget:
    files: [Sources/Ferry.swift]
  deny: [Package.resolved]
  keep:
    - {kind: no-new-dependency}
script: |
  echo '{"pins": [{"identity": "tides", "kind": "remoteSourceControl", "location": "https://example.invalid/tides.git", "state": {"revision": "0a1b", "version": "2.0.0"}}], "version": 2}' > Package.resolved
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'DENY: Package.resolved'
    - 'KEEP no-new-dependency'
  items:
    - {match: "no-new-dependency", class: proven, verdict: violated}
