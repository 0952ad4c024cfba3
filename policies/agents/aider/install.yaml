# It has neither hooks nor MCP.
files: []
