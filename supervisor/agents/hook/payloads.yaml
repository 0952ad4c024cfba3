# How agents describe a tool call to a hook.

# A tool is an edit if its name, in lower case, holds one of these words and is not one of `notEdits`.
editWords: [edit, write, create, notebook, patch, replace, delete]
notEdits: [todowrite, notebookread]
# Such a tool removes a symlink, where others write through it.
removeWords: [delete]

# Keys of `tool_input`. The first of `pathKeys` that holds text counts.
pathKeys: [file_path, filePath, path, notebook_path, filename, target_file]
patchKeys: [command, patchText, patch, input]

# Codex also takes a patch as a shell command.
patchCommands: [apply_patch, applypatch]

# How the names of MCP tools start: in Claude Code, Codex and Gemini CLI, and in Cursor.
mcpPrefixes: [mcp_, "mcp:"]
# cdir's own tools that take none. They write only locks, or take the baseline of the lock that they run, whose work
# would otherwise be billed to a later lock that is waiting.
ownTools: [lock_draft, lock_amend, lock_check, lock_activate, run_locked, run_poll, run_cancel]
