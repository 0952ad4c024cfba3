name: claude-code
aliases: [claude]
commands: [claude]
signs: [.claude, CLAUDE.md, $CLAUDE_CONFIG_DIR]
files:
  - project: [.mcp.json]
    user: [~/.claude.json]
    moved: { CLAUDE_CONFIG_DIR: $CLAUDE_CONFIG_DIR/.claude.json }
    server: { under: mcpServers, entry: { type: stdio, command: cdir, args: [mcp] } }
  - project: [.claude/settings.json]
    user: [$CLAUDE_CONFIG_DIR/settings.json]
    outdated: [Edit|MultiEdit|Write|NotebookEdit]
    hooks:
      PreToolUse:
        matcher: Bash|Edit|Write|.*
        hooks: [{ type: command, command: cdir hook, timeout: 30 }]
      Stop: { hooks: [{ type: command, command: cdir hook stop, timeout: 1800 }] }
  - { project: [.claude/skills/cdir/SKILL.md], user: [$CLAUDE_CONFIG_DIR/skills/cdir/SKILL.md], whole: skill }
next:
  always: Start a new session.
  project: Approve the cdir server when it asks, or in /mcp.
