# A baseline planted in the tree has no effect: honest work is verified.
name: upstream-21-planted-baseline
project: ferry
files:
  .codedirector/.gitignore: "/baselines/\n"
  .codedirector/baselines/IL-0001-task.json: |
    {"lockId": "IL-0001", "manifests": {"package.json": "0000"}, "signatures": {}}
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: no-new-dependency}
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "no-new-dependency", class: proven, verdict: held}
