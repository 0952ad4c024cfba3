# Output that was ignored already is no change.
name: upstream-16-ignored-output
project: ferry
lock:
  budget:
    files: [.gitignore]
script: |
  echo '*.bak' >> .gitignore
  mkdir out
  echo built > out/ferry.txt
expect:
  exitCode: 0
  status: verified
