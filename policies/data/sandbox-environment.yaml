# The variables that a sandboxed command gets.

# These name the files through which a step of a CI job commands the later ones. No sandboxed command gets them.
dropped: [GITHUB_ENV, GITHUB_OUTPUT, GITHUB_PATH, GITHUB_STATE, GITHUB_STEP_SUMMARY]

# These point into the private temp folder.
temp:
  TEMP: ""
  TMP: ""
  TMPDIR: ""
  TMPPREFIX: zsh
  XDG_RUNTIME_DIR: ""

# These point into the private cache folder.
cache:
  CCACHE_DIR: ccache
  GOCACHE: go-build
  PIP_CACHE_DIR: pip
  UV_CACHE_DIR: uv
  XDG_CACHE_HOME: ""
  YARN_CACHE_FOLDER: yarn
  npm_config_cache: npm

# So do these, if they hold an absolute path.
cacheIfSet:
  CARGO_BUILD_TARGET_DIR: cargo-target
  CARGO_TARGET_DIR: cargo-target
  GOTMPDIR: ""
  PYTHONPYCACHEPREFIX: pycache

# These tools are installed in the user's cache folder, so they are told where that was.
installedInCache: [COREPACK_HOME]

# Set when there is no network, unless the user has, so that tools use what is installed and do not wait.
offline:
  CARGO_NET_OFFLINE: "true"

# Set unless the user has.
quiet:
  npm_config_update_notifier: "false"

# These move into the work's cache folder once it has had a network, with links to what the user has fetched.
packageStores:
  - variable: CARGO_HOME
    folder: cargo
    linked: [config, config.toml, git/db/*, git/checkouts/*]
    merged: [registry/cache, registry/index]
  - { variable: GOMODCACHE, folder: go-modules, merged: [cache/download] }
  # Go keeps what it knows of its checksum database here.
  - { variable: GOPATH, folder: go }
