aliases: [cursor-agent]
commands: [cursor, cursor-agent]
signs: [.cursor, ~/.cursor]
files:
  - project: [.cursor/mcp.json]
    user: [~/.cursor/mcp.json]
    server: { under: mcpServers, entry: { type: stdio, command: cdir, args: [mcp] } }
  - project: [.cursor/hooks.json]
    user: [~/.cursor/hooks.json]
    needs: { version: 1 }
    outdated: [Write|Delete]
    hooks:
      preToolUse: { matcher: Shell|Write|Delete|.*, command: cdir hook, timeout: 30 }
      stop: { command: cdir hook stop, timeout: 1800, loop_limit: 3 }
  - { project: [.agents/skills/cdir/SKILL.md], user: [~/.cursor/skills/cdir/SKILL.md], whole: skill }
next:
  always: Restart it, and switch the cdir server on in its MCP settings.
