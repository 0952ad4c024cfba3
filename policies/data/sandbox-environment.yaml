# The variables that a sandboxed command gets.

# A name is split at underscores, and compared in upper case.
secretWords: [AUTH, AUTHORIZATION, COOKIE, CREDS, DSN, JWT, KEY, KEYS, PASS, PAT, WEBHOOK]
secretWordEndings: [ACCESSKEY, APIKEY, CREDENTIAL, CREDENTIALS, PASSPHRASE, PASSWD, PASSWORD, PRIVATEKEY, SECRET, SECRETS, TOKEN]
secretNames: [BW_SESSION, MYSQL_PWD]
# Git stops if one of its numbered settings is missing.
harmlessPrefixes: [GIT_CONFIG_KEY_]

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

# Set unless the user has, so that tools use what is installed and do not wait for a network.
offline:
  CARGO_NET_OFFLINE: "true"
  npm_config_update_notifier: "false"
