protected: [.cursor/hooks.json, ".cursor/hooks/**", .cursor/mcp.json, .cursor/cli.json, .cursor/sandbox.json,
  .cursor/permissions.json, .cursor/worktrees.json, .cursor/environment.json, .cursorignore]
steering: [".cursor/rules/**"]
notes: [.cursor/plans]
readers: [read, grep]
