protected: [opencode.json, opencode.jsonc, ".opencode/**"]
readers: [read, grep, glob, list, todowrite]
