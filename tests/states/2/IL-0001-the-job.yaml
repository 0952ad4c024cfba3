schemaVersion: 1
id: IL-0001
status: verified
utterance: the job
goal: TODO — what must be true when the work is done
interpretation: TODO — how the words above are to be read
keep: []
deny: []
change: TODO — what is meant to change
verifyCommand: node --test
verifyTimeoutMs: 900000
budget:
  files:
    - a
  symbols: []
  maxFiles: 1
  maxLines: 400
accept: []
assumptions: []
createdAt: 2026-12-31T17:34:02.144Z
createdBy: Tester
