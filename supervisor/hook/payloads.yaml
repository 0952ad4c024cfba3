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

# Where agents keep their plans and notes, below the home folder.
notes: [.claude/plans, .claude/projects, .cursor/plans, .gemini/tmp]
