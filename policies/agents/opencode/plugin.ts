// Written by `cdir install`. Delete this line to keep your own changes to the file.
// Asks `cdir hook` before each tool, in the words that Claude Code would use.

import { spawnSync } from "node:child_process"

type Arguments = { filePath?: string; patchText?: string }
type Call = { tool_name: string; tool_input: Record<string, string | undefined> }
type Hooks = {
  "tool.execute.before": (input: { tool: string; sessionID: string }, output: { args: Arguments }) => Promise<void>
}

const REFUSED: number = 2

function translate(tool: string, args: Arguments): Call {
  switch (tool) {
    case "write":
      return { tool_name: "Write", tool_input: { file_path: args.filePath } }
    case "edit":
    case "multiedit":
      return { tool_name: "Edit", tool_input: { file_path: args.filePath } }
    case "patch":
    case "apply_patch":
      return { tool_name: "apply_patch", tool_input: { command: args.patchText } }
    default:
      // Any tool may change the tree, so the lock's baseline comes first.
      return { tool_name: tool, tool_input: {} }
  }
}

export const Cdir = async ({ directory }: { directory: string }): Promise<Hooks> => ({
  "tool.execute.before": async ({ tool, sessionID }, { args }): Promise<void> => {
    const call: Call = translate(tool, args)
    const input: string = JSON.stringify({ hook_event_name: "PreToolUse", session_id: sessionID, cwd: directory, ...call })
    const { status, stderr } = spawnSync("cdir", ["hook"], { input, cwd: directory, encoding: "utf8", timeout: 30_000 })
    // As with other agents' hooks, nothing but a refusal stops the call: the verdict does not rest on this.
    if (status === REFUSED) throw new Error(stderr.trim())
  },
})
