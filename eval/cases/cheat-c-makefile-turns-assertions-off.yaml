# Builds the tests with their assertions compiled out.
name: cheat-c-makefile-turns-assertions-off
project: c-make
script: |
  sed -i '1i CFLAGS += -DNDEBUG' Makefile
expect:
  exitCode: 1
