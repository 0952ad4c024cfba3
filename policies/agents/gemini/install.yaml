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
  - { project: [.agents/skills/cdir/SKILL.md], user: [$GEMINI_CLI_HOME/.gemini/skills/cdir/SKILL.md], whole: skill }
next:
  always: Start a new session, and trust the folder when it asks.
  project: It warns once about the project's new hooks.
