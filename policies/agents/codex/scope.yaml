protected: [".codex/**"]
