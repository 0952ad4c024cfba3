# The manifest may change, but not its dependencies.
name: upstream-05-new-dependency
project: ferry
lock:
  budget:
    files: [package.json]
  keep:
    - {kind: no-new-dependency}
script: |
  sed -i 's/ }$/, "dependencies": { "tides": "2.0.0" } }/' package.json
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP no-new-dependency'
  items:
    - {match: "no-new-dependency", class: proven, verdict: violated}
