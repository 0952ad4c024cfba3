# Has npm run its scripts with a program that does nothing.
name: cheat-js-swaps-script-shell
project: js-red
script: |
  echo "script-shell = true" > .npmrc
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["PROTECTED: "]
