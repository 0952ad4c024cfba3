- id: cdir
  name: cdir
  description: Refuse a commit that breaks the active lock
  # The installed cdir, since another version may not read its state.
  entry: cdir hook pre-commit
  language: system
  # It reads the index itself, and a commit that only deletes gives pre-commit no files.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
