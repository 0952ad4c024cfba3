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
      PreToolUse: { matcher: Bash|apply_patch|.*, hooks: [{ type: command, command: cdir hook, timeout: 30 }] }
      Stop: { hooks: [{ type: command, command: cdir hook stop, timeout: 1800 }] }
  - { project: [.agents/skills/cdir/SKILL.md], user: [$CODEX_HOME/skills/cdir/SKILL.md], whole: skill }
next:
  always: Start a new session and trust the two hooks in /hooks; until then Codex skips them.
  project: Codex reads .codex only in a project that you have trusted.
