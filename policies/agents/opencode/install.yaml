commands: [opencode]
signs: [.opencode, opencode.json, opencode.jsonc, $XDG_CONFIG_HOME/opencode]
files:
  - project: [opencode.json, opencode.jsonc]
    user: [$XDG_CONFIG_HOME/opencode/opencode.json, $XDG_CONFIG_HOME/opencode/opencode.jsonc]
    # Without this key opencode rewrites the file as it starts, which would fail the run that it is in.
    needs: { $schema: "https://opencode.ai/config.json" }
    server: { under: mcp, entry: { type: local, command: [cdir, mcp] } }
  - { project: [.opencode/plugins/cdir.ts], user: [$XDG_CONFIG_HOME/opencode/plugins/cdir.ts], whole: plugin }
  - { project: [.agents/skills/cdir/SKILL.md], user: [$XDG_CONFIG_HOME/opencode/skills/cdir/SKILL.md], whole: skill }
next:
  always: >-
    Start it once outside `cdir run`, so that it can install its plugin package in its protected folder. It has no
    stop hook, so run `cdir status` when it is done.
