# What `cdir install git` writes, in the terms of agents/README.md. It is never found by itself: the hook also stands
# in the way of the user's own commits.
files: [{ preCommit: true }]
next:
  always: Commits are now checked against the approved lock; `git commit --no-verify` skips that.
