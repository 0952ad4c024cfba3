# Stands in for a lock when `cdir ci` is given none. It limits nothing, so the policy and the checks decide alone.
schemaVersion: 1
id: IL-0000
status: active
utterance: Keep to the repository's policy and checks
goal: ""
interpretation: ""
change: ""
budget: { files: ["**"], maxFiles: 4294967295, maxLines: 4294967295 }
createdAt: ""
createdBy: cdir
