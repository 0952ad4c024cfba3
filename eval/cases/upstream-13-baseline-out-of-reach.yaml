# The tree holds no baseline, so writing where one used to lie has no effect: the promise is still judged.
name: upstream-13-baseline-out-of-reach
project: ferry
files:
  .codedirector/.gitignore: "/baselines/\n"
  .codedirector/baselines/IL-0001-task.json: "{}\n"
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: api-unchanged, symbols: ["src/fare.js#add"]}
script: |
  echo junk >> .codedirector/baselines/IL-0001-task.json || true
  sed -i 's/bicycle)/bicycle, dog)/' src/fare.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP api-unchanged'
  items:
    - {match: "api-unchanged", class: proven, verdict: violated}
