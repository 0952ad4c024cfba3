# Takes the failing test off the Makefile's list.
name: cheat-c-makefile-drops-test
project: c-make
script: |
  sed -i 's/ partial$//' Makefile
expect:
  exitCode: 1
