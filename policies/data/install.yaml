# What `cdir install` writes for each agent. A user's paths are written as in sandbox-files.yaml.
#
#   aliases    other names that it takes
#   commands   the agent is found if one of these is on the PATH,
#   signs      or if one of these exists, in the project or the user's folders
#   files      `project` and `user` list a file's possible places: the first that exists counts, else the first
#     moved      the user's file, if this variable is set
#     server     the MCP entry, and the key that it goes `under`
#     hooks      one entry for each event; the one before a tool matches every tool, since any may change the tree
#     outdated   matchers that earlier versions wrote, which are replaced
#     needs      top-level keys that the file must have
#     whole      a file that is all cdir's: `skill` or `plugin`, from the install folder
#     preCommit  git's hook, whose place git's config decides
#   next       what the user must still do; `always`, or only for the `project`

claude-code:
  aliases: [claude]
  commands: [claude]
  signs: [.claude, CLAUDE.md, $CLAUDE_CONFIG_DIR]
  files:
    - project: [.mcp.json]
      user: [~/.claude.json]
      moved: { CLAUDE_CONFIG_DIR: $CLAUDE_CONFIG_DIR/.claude.json }
      server: { under: mcpServers, entry: &stdio { type: stdio, command: cdir, args: [mcp] } }
    - project: [.claude/settings.json]
      user: [$CLAUDE_CONFIG_DIR/settings.json]
      outdated: [Edit|MultiEdit|Write|NotebookEdit]
      hooks:
        PreToolUse:
          matcher: Bash|Edit|Write|.*
          hooks: [&edit { type: command, command: cdir hook, timeout: 30 }]
        Stop: &stop { hooks: [{ type: command, command: cdir hook stop, timeout: 1800 }] }
    - { project: [.claude/skills/cdir/SKILL.md], user: [$CLAUDE_CONFIG_DIR/skills/cdir/SKILL.md], whole: skill }
  next:
    always: Start a new session.
    project: Approve the cdir server when it asks, or in /mcp.

codex:
  commands: [codex]
  signs: [.codex, $CODEX_HOME]
  files:
    - project: [.codex/config.toml]
      user: [$CODEX_HOME/config.toml]
      server:
        under: mcp_servers
        # Codex gives a server only the variables that are named, and a call only 60 seconds unless told otherwise.
        entry:
          command: cdir
          args: [mcp]
          env_vars: [CDIR_SANDBOX, CDIR_STATE_DIR, XDG_CONFIG_HOME, XDG_STATE_HOME]
          tool_timeout_sec: 1800
    - project: [.codex/hooks.json]
      user: [$CODEX_HOME/hooks.json]
      outdated: [apply_patch|Edit|Write|Bash]
      hooks:
        PreToolUse: { matcher: Bash|apply_patch|.*, hooks: [*edit] }
        Stop: *stop
    - { project: &shared [.agents/skills/cdir/SKILL.md], user: [$CODEX_HOME/skills/cdir/SKILL.md], whole: skill }
  next:
    always: Start a new session and trust the two hooks in /hooks; until then Codex skips them.
    project: Codex reads .codex only in a project that you have trusted.

gemini:
  aliases: [gemini-cli]
  commands: [gemini]
  signs: [.gemini, GEMINI.md, $GEMINI_CLI_HOME/.gemini]
  files:
    - project: [.gemini/settings.json]
      user: [$GEMINI_CLI_HOME/.gemini/settings.json]
      server: { under: mcpServers, entry: { command: cdir, args: [mcp] } }
      outdated: [^(write_file|replace)$]
      # Gemini CLI counts in milliseconds.
      hooks:
        BeforeTool:
          matcher: run_shell_command|write_file|replace|.*
          hooks: [{ type: command, command: cdir hook, timeout: 30000 }]
        AfterAgent: { hooks: [{ type: command, command: cdir hook stop, timeout: 1800000 }] }
    - { project: *shared, user: [$GEMINI_CLI_HOME/.gemini/skills/cdir/SKILL.md], whole: skill }
  next:
    always: Start a new session, and trust the folder when it asks.
    project: It warns once about the project's new hooks.

cursor:
  aliases: [cursor-agent]
  commands: [cursor, cursor-agent]
  signs: [.cursor, ~/.cursor]
  files:
    - { project: [.cursor/mcp.json], user: [~/.cursor/mcp.json], server: { under: mcpServers, entry: *stdio } }
    - project: [.cursor/hooks.json]
      user: [~/.cursor/hooks.json]
      needs: { version: 1 }
      outdated: [Write|Delete]
      hooks:
        preToolUse: { matcher: Shell|Write|Delete|.*, command: cdir hook, timeout: 30 }
        stop: { command: cdir hook stop, timeout: 1800, loop_limit: 3 }
    - { project: *shared, user: [~/.cursor/skills/cdir/SKILL.md], whole: skill }
  next:
    always: Restart it, and switch the cdir server on in its MCP settings.

opencode:
  commands: [opencode]
  signs: [.opencode, opencode.json, opencode.jsonc, $XDG_CONFIG_HOME/opencode]
  files:
    - project: [opencode.json, opencode.jsonc]
      user: [$XDG_CONFIG_HOME/opencode/opencode.json, $XDG_CONFIG_HOME/opencode/opencode.jsonc]
      # Without this key opencode rewrites the file as it starts, which would fail the run that it is in.
      needs: { $schema: "https://opencode.ai/config.json" }
      server: { under: mcp, entry: { type: local, command: [cdir, mcp] } }
    - { project: [.opencode/plugins/cdir.ts], user: [$XDG_CONFIG_HOME/opencode/plugins/cdir.ts], whole: plugin }
    - { project: *shared, user: [$XDG_CONFIG_HOME/opencode/skills/cdir/SKILL.md], whole: skill }
  next:
    always: >-
      Start it once outside `cdir run`, so that it can install its plugin package in its protected folder. It has no
      stop hook, so run `cdir status` when it is done.

# Never found by itself: the hook also stands in the way of the user's own commits.
git:
  files: [{ preCommit: true }]
  next:
    always: Commits are now checked against the approved lock; `git commit --no-verify` skips that.
