# What each coding agent needs from its sandbox. Paths are written as in sandbox-files.yaml.
#
#   commands    names of its program
#   installed   read, besides the package that the command leads to
#   state       folders that it writes, made if missing; its login is in one
#   seeds       a file that it would rewrite directly in the home folder, and the copy that it gets in its place
#   runLater    what it obeys in later sessions: read-only where the tier allows, and compared afterwards
#   mixed       JSON or TOML that also holds state: compared `only` at these keys, or `except` at these top-level ones
#   unpacked    inside runLater, but rewritten by the agent as it starts, so not compared
#   hosts       allowed, unless the network is `none`
#   keys        variables that are passed although they look like secrets
#   variables   set unless the user has
#   unnest      arguments and variables that turn off its own sandbox, which cannot start inside cdir's

claude:
  commands: [claude]
  installed: [$XDG_DATA_HOME/claude]
  state: [$CLAUDE_CONFIG_DIR]
  seeds: [{ unless: CLAUDE_CONFIG_DIR, from: ~/.claude.json, to: $CLAUDE_CONFIG_DIR/.claude.json }]
  runLater: [$CLAUDE_CONFIG_DIR/settings.json, $CLAUDE_CONFIG_DIR/settings.local.json, $CLAUDE_CONFIG_DIR/CLAUDE.md,
    $CLAUDE_CONFIG_DIR/agents, $CLAUDE_CONFIG_DIR/commands, $CLAUDE_CONFIG_DIR/hooks, $CLAUDE_CONFIG_DIR/local,
    $CLAUDE_CONFIG_DIR/plugins/cache, $CLAUDE_CONFIG_DIR/plugins/marketplaces, $CLAUDE_CONFIG_DIR/rules,
    $CLAUDE_CONFIG_DIR/skills, $CLAUDE_CONFIG_DIR/workflows, $CLAUDE_CONFIG_DIR/*.sh]
  mixed:
    $CLAUDE_CONFIG_DIR/settings.json: { except: [$schema, model, effortLevel, theme, alwaysThinkingEnabled,
      skipDangerousModePermissionPrompt] }
    $CLAUDE_CONFIG_DIR/.claude.json: &claude { only: [mcpServers, env, apiKeyHelper, projects.*.mcpServers,
      projects.*.allowedTools, projects.*.enabledMcpjsonServers] }
    $CLAUDE_CONFIG_DIR/.config.json: *claude
    $CLAUDE_CONFIG_DIR/plugins/installed_plugins.json: { only: [plugins] }
  hosts: [api.anthropic.com, platform.claude.com, claude.ai, claude.com]
  keys: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN]
  variables:
    CLAUDE_CONFIG_DIR: $CLAUDE_CONFIG_DIR
    CLAUDE_CODE_TMPDIR: $TMPDIR
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
    DISABLE_AUTOUPDATER: "1"
  unnest: { arguments: ['--settings={"sandbox":{"enabled":false}}'] }

codex:
  commands: [codex]
  state: [$CODEX_HOME]
  runLater: [$CODEX_HOME/.env, $CODEX_HOME/AGENTS.md, $CODEX_HOME/AGENTS.override.md, $CODEX_HOME/*.config.toml,
    $CODEX_HOME/agents, $CODEX_HOME/hooks, $CODEX_HOME/hooks.json, $CODEX_HOME/packages, $CODEX_HOME/plugins,
    $CODEX_HOME/prompts, $CODEX_HOME/rules, $CODEX_HOME/skills]
  mixed:
    $CODEX_HOME/config.toml: { except: [model, model_reasoning_effort, personality, notice, projects, tui] }
  unpacked: [$CODEX_HOME/skills/.system]
  hosts: [api.openai.com, chatgpt.com, auth.openai.com]
  keys: [CODEX_API_KEY, CODEX_ACCESS_TOKEN, OPENAI_API_KEY]
  unnest: { arguments: [-c, sandbox_mode=danger-full-access] }

gemini:
  commands: [gemini]
  state: [$GEMINI_CLI_HOME/.gemini]
  runLater: [$GEMINI_CLI_HOME/.gemini/settings.json, $GEMINI_CLI_HOME/.gemini/.env, $GEMINI_CLI_HOME/.gemini/GEMINI.md,
    $GEMINI_CLI_HOME/.gemini/agents, $GEMINI_CLI_HOME/.gemini/commands, $GEMINI_CLI_HOME/.gemini/extensions,
    $GEMINI_CLI_HOME/.gemini/hooks, $GEMINI_CLI_HOME/.gemini/policies, $GEMINI_CLI_HOME/.gemini/skills,
    $GEMINI_CLI_HOME/.gemini/tmp/bin]
  mixed:
    $GEMINI_CLI_HOME/.gemini/settings.json: { except: [model, ui] }
  hosts: [generativelanguage.googleapis.com, cloudcode-pa.googleapis.com, oauth2.googleapis.com, www.googleapis.com]
  keys: [GEMINI_API_KEY, GOOGLE_API_KEY]
  unnest: { variables: { GEMINI_SANDBOX: "false" } }

cursor:
  commands: [cursor-agent]
  installed: [$XDG_DATA_HOME/cursor-agent]
  state: [$CURSOR_CONFIG_DIR, $XDG_CONFIG_HOME/cursor]
  runLater: [$CURSOR_CONFIG_DIR/hooks.json, $CURSOR_CONFIG_DIR/mcp.json, $CURSOR_CONFIG_DIR/sandbox.json,
    $CURSOR_CONFIG_DIR/permissions.json, $CURSOR_CONFIG_DIR/argv.json, $CURSOR_CONFIG_DIR/agents,
    $CURSOR_CONFIG_DIR/commands, $CURSOR_CONFIG_DIR/extensions, $CURSOR_CONFIG_DIR/hooks, $CURSOR_CONFIG_DIR/plugins,
    $CURSOR_CONFIG_DIR/rules, $CURSOR_CONFIG_DIR/skills]
  mixed:
    $CURSOR_CONFIG_DIR/cli-config.json: &cursor { only: [permissions, statusLine] }
    $XDG_CONFIG_HOME/cursor/cli-config.json: *cursor
  hosts: ["*.cursor.sh", "*.cursorapi.com", "*.cursor-cdn.com"]
  keys: [CURSOR_API_KEY]
  unnest: { arguments: [--sandbox, disabled] }

opencode:
  commands: [opencode]
  installed: [~/.opencode]
  state: [$XDG_DATA_HOME/opencode, $XDG_STATE_HOME/opencode, $XDG_CONFIG_HOME/opencode, $XDG_DATA_HOME/opentui]
  runLater: [$XDG_CONFIG_HOME/opencode/*.json, $XDG_CONFIG_HOME/opencode/*.jsonc, $XDG_CONFIG_HOME/opencode/AGENTS.md,
    $XDG_CONFIG_HOME/opencode/agent*, $XDG_CONFIG_HOME/opencode/command*, $XDG_CONFIG_HOME/opencode/mode*,
    $XDG_CONFIG_HOME/opencode/node_modules, $XDG_CONFIG_HOME/opencode/plugin*, $XDG_CONFIG_HOME/opencode/skill*,
    $XDG_CONFIG_HOME/opencode/tool*, $XDG_DATA_HOME/opencode/bin]
  mixed:
    $XDG_CONFIG_HOME/opencode/opencode.json: { except: [$schema] }
    $XDG_CONFIG_HOME/opencode/opencode.jsonc: { except: [$schema] }
  hosts: [opencode.ai, models.dev, api.anthropic.com, api.openai.com, generativelanguage.googleapis.com, openrouter.ai]
  keys: [OPENCODE_API_KEY, ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, GOOGLE_GENERATIVE_AI_API_KEY,
    OPENROUTER_API_KEY]
  variables: { OPENCODE_DISABLE_AUTOUPDATE: "true", OPENCODE_DISABLE_LSP_DOWNLOAD: "true" }

# What aider writes in the repository is listed in ignored.yaml.
aider:
  commands: [aider]
  installed: [~/.aider.conf.yml, ~/.aider.model.settings.yml, ~/.aider.model.metadata.json]
  state: [~/.aider]
  runLater: [~/.aider/oauth-keys.env]
  hosts: [api.anthropic.com, api.openai.com, generativelanguage.googleapis.com, openrouter.ai, api.deepseek.com]
  keys: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY, DEEPSEEK_API_KEY]
  variables:
    AIDER_ANALYTICS: "false"
    AIDER_CHECK_UPDATE: "false"
    AIDER_GITIGNORE: "false"
    AIDER_SHOW_RELEASE_NOTES: "false"
    LITELLM_LOCAL_MODEL_COST_MAP: "True"
