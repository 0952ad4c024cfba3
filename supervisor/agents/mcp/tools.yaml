# The tools of `cdir mcp`, in the order in which they are listed.
# The schemas use no reference and no union of types, since some clients' models reject those.

arguments:
  root: {type: string, description: "The project's folder, if not the server's own"}
  query: {type: string, description: Words or names from the task}
  top: {type: number, description: "How many symbols at most (default 30)"}
  limit: {type: number, description: "How many symbols at most (default 20)"}
  symbol: {type: string, description: "A name, Type.member or FILE#SYMBOL"}
  paths:
    {type: array, items: {type: string}, description: "Files or folders, from the root (default: all uncommitted)"}
  utterance: {type: string, description: "The person's request, word for word"}
  goal: {type: string, description: What must be true when the work is done}
  interpretation: {type: string, description: How you read the request}
  profile: {type: string, description: "Defaults for a kind of project: apple, go, node, python or rust"}
  keep:
    type: array
    description: Promises that the change must keep
    items:
      type: object
      required: [kind]
      properties:
        kind:
          type: string
          enum: [api-unchanged, no-new-dependency, tests-pass, output-unchanged, not-slower, no-new-secret, custom]
        symbols: {type: array, items: {type: string}, description: "For api-unchanged: FILE#SYMBOL"}
        glob: {type: string, description: "For tests-pass: the test files"}
        command: {type: string, description: For output-unchanged and not-slower}
        fixtures: {type: array, items: {type: string}, description: "For output-unchanged: its input files"}
        text: {type: string, description: "For custom: a promise that a person judges"}
  deny: {type: array, items: {type: string}, description: "Files, folders or globs that must not change"}
  budgetFiles: {type: array, items: {type: string}, description: "Files, folders or globs that may change"}
  accept: {type: array, items: {type: string}, description: What a person will check by hand}
  verifyCommand: {type: string, description: "A shell command that must succeed afterwards; by default the project's tests"}
  noVerifyCommand: {type: boolean, description: Have no such command}
  verifyCovers: {type: array, items: {type: string}, description: The languages that this command exercises}
  verifyTimeoutMs: {type: number, description: How long this command may take}
  maxFiles: {type: number, description: How many files may change}
  maxLines: {type: number, description: How many lines may be added and deleted}
  lockId: {type: string, description: "Such as IL-0001"}
  command:
    type: array
    items: {type: string}
    description: 'The program and its arguments. There is no shell unless you name one: ["sh", "-c", "..."]'
  testTimeoutMs: {type: number, description: "How long a test command may take, instead of the lock's limit"}
  format: {type: string, enum: [terminal, md, json]}
  reverify: {type: boolean, description: Run the checks again even if the tree has not changed}
  force: {type: boolean, description: "Also take back later edits that conflict. Ask the owner first"}
  background: {type: boolean, description: "Return at once; run_poll gives the result. For what may take a minute"}
  waitMs: {type: number, description: "How long to wait for the result (default 20000, at most 50000)"}

# `effect` is reads, adds or overwrites. Every tool also takes `root`.
tools:
  - name: repo_map
    title: Map the code
    description: List the symbols that matter most to some words. Start here.
    effect: reads
    required: [query]
    optional: [top]
  - name: blast_radius
    title: Show what a change can break
    description: Show a symbol's callers, its tests, and the files that change with it.
    effect: reads
    required: [symbol]
  - name: lock_draft
    title: Draft a lock
    description: >-
      Draft a lock before you change code: the files that may change, and the promises to keep. Without budgetFiles,
      the budget is proposed from the words. Nothing is enforced until lock_activate.
    effect: adds
    required: [utterance]
    optional:
      [goal, profile, keep, deny, budgetFiles, accept, verifyCommand, noVerifyCommand, verifyCovers, verifyTimeoutMs,
      maxFiles, maxLines]
  - name: lock_amend
    title: Amend a draft
    description: Replace the given fields of a lock that has not been approved.
    effect: overwrites
    required: [lockId]
    optional: [goal, interpretation, keep, deny, budgetFiles, accept, verifyCommand, noVerifyCommand, verifyCovers,
      verifyTimeoutMs, maxFiles, maxLines]
  - name: lock_check
    title: Check a lock
    description: Say what is wrong or doubtful in a lock.
    effect: reads
    required: [lockId]
  - name: lock_activate
    title: Approve a lock
    description: >-
      Have a lock approved. The person is asked if your client can ask; otherwise show them the lock first. Widening an
      approved lock, replacing a failed one, waiving tests and opening the sandbox always need the person.
    effect: adds
    required: [lockId]
  - name: run_locked
    title: Run a command under a lock
    description: >-
      Run a command in the sandbox, in the project's root, then judge what changed against the lock. Returns the
      verdict, the report and the end of the command's output. The first run takes the baseline, so edits made before
      it are not judged.
    effect: overwrites
    required: [lockId, command]
    optional: [testTimeoutMs, background]
  - name: report
    title: Show a lock's report
    description: Show a lock's Change Report. The checks run again only if the tree has changed.
    effect: adds
    required: [lockId]
    optional: [format, reverify, background]
  - name: undo
    title: Undo
    description: Take back what the last run changed, and keep later edits. A second undo takes the first back.
    effect: overwrites
    optional: [force]
  - name: search
    title: Find symbols
    description: Find symbols by the words in their names, paths and signatures.
    effect: reads
    required: [query]
    optional: [limit]
  - name: callers
    title: List callers
    description: List what calls a symbol.
    effect: reads
    required: [symbol]
  - name: callees
    title: List callees
    description: List what a symbol calls.
    effect: reads
    required: [symbol]
  - name: affected
    title: List what a change reaches
    description: List the files and tests that a change can reach.
    effect: reads
    optional: [paths]
  - name: status
    title: Show where a lock stands
    description: Say which lock governs, what is in its scope, and whether its last verdict still matches the tree.
    effect: reads
    optional: [lockId]
  - name: verify
    title: Judge the tree
    description: >-
      Judge the work tree as it is now, running every check again. Inside `cdir run` this checks your work so far,
      records nothing, and needs no lockId.
    effect: adds
    optional: [lockId, testTimeoutMs, background]
  - name: run_poll
    title: Wait for a background call
    description: Wait for the result of the call that was started with background, or see its latest output.
    effect: reads
    optional: [waitMs]
  - name: run_cancel
    title: End a background call
    description: End the call that was started with background, and all that it started. Its edits stay in the tree.
    effect: overwrites
