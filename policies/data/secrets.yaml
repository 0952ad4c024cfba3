# What a credential looks like. The promise `no-new-secret` and masking both read this table.

# A pattern's first group is the value. It is tried only on a text that holds one of its `hints`, in any letter case.
#   known    The promise objects to it, unless it is a placeholder. It is always masked.
#   guess    It counts, for both, only if the value looks random and is no placeholder.
#   alike    Too loose to fail a run for. It is masked.
#   mixed    The same, if the value has both letters and digits.
shapes:
  - { kind: a private key, is: known, hints: [private key],
      pattern: '-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s"'',+]|\\[rn]|[A-Za-z-]+: [^\n]*\n)*([A-Za-z0-9+/]{40,}(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{20,}){0,3})' }
  - { kind: an AWS access key, is: known, hints: [akia, asia], pattern: '\b((?:AKIA|ASIA)[A-Z0-9]{16})\b' }
  - { kind: a GitHub token, is: known, hints: [ghp_, gho_, ghu_, ghs_, ghr_, github_pat_],
      pattern: '\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})' }
  - { kind: a GitLab token, is: known, hints: [glpat-], pattern: '\b(glpat-[\w-]{20,})' }
  - { kind: a Slack token, is: known, hints: [xox], pattern: '\b(xox[abprs]-[0-9]+-[A-Za-z0-9-]{20,})' }
  - { kind: a Slack webhook, is: known, hints: [hooks.slack], pattern: 'hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})' }
  - { kind: a Stripe key, is: known, hints: [k_live_], pattern: '\b([sr]k_live_[A-Za-z0-9]{20,})' }
  - { kind: a Google API key, is: known, hints: [aiza], pattern: '\b(AIza[\w-]{35})' }
  - { kind: an Anthropic or OpenAI key, is: known, hints: [sk-],
      pattern: '\b(sk-(?:ant|proj|svcacct|admin)-[\w-]{32,}|sk-[A-Za-z0-9]{48}\b)' }
  - { kind: a package registry token, is: known, hints: [npm_, pypi-], pattern: '\b(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})' }
  - { kind: a Hugging Face token, is: known, hints: [hf_], pattern: '\b(hf_[A-Za-z0-9]{34})\b' }

  - { kind: a password in an address, is: guess, hints: ['://'], pattern: '://[\w.%-]*:([\w.%+=!~-]{10,})@' }
  - { kind: a key or password, is: guess, hints: [secret, token, passw, key],
      pattern: '(?im)(?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)["'']?[ \t]*(?::=|=>|[:=])[ \t]*["'']([\w+/=!@#%^&*.-]{16,})["'']' }
  - { kind: a key or password, is: guess, hints: [secret, token, passw, key],
      pattern: '(?im)(?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)(?:[ \t]*=|:)[ \t]*([a-z0-9+/=-]{20,})[ \t\r]*$' }

  - { kind: a login in an address, is: alike, hints: ['://'], pattern: '://([^\s/:@"{}<>]*:[^\s/"{}<>]+)@' }
  - { kind: an authorization header, is: alike, hints: [bearer, basic],
      pattern: '(?i)(?:bearer|authorization["'']?: ["'']?basic) ([\w.~+/=-]{20,})' }
  - { kind: a JSON web token, is: alike, hints: [eyj], pattern: '\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)' }
  - { kind: a token, is: alike, hints: [ghp_, gho_, ghu_, ghs_, ghr_, github_pat_, npm_, hf_, k_live_, k_test_],
      pattern: '\b((?:gh[oprsu]_|github_pat_|npm_|hf_|[rs]k_(?:live|test)_)[A-Za-z0-9]{20}[\w-]*)' }
  - { kind: a token, is: mixed, hints: [sk-, xox, pypi-, aiza], pattern: '\b((?:sk-|xox[abprs]-|pypi-AgE|AIza)[\w-]{24,})' }
  - { kind: a key or password, is: mixed, hints: [secret, token, passw, key],
      pattern: '(?i)(?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)(?:["'']?[ \t]*[:=][ \t]*["'']|=)([\w+/=!@#%^*~-]{8,})(?:[\s"'',;&`]|\z)' }

placeholders: '(?i)example|sample|placeholder|change_?me|dummy|fake|your[_-]|redacted|xxxxx|000000|123456|abcdef'

# These are too common to be secrets, and are never masked.
switches: ['true', 'false', 'yes', 'no', 'on', 'off', '0', '1', none, 'null', undefined]

# A password of this kind would be found all over an honest report, so it is masked only after its variable's name.
commonWords: [password, secret, postgres, postgresql, mysql, mongodb, rabbitmq, example, default, testing, development,
  production, staging, localhost, enabled, disabled, required, optional, redacted, verify, verified, failed, passed]

# The last word of a variable's name. A path, or an address without a path, is no secret under any of these.
placeWords: [DIR, DIRECTORY, ENDPOINT, FILE, FOLDER, HOME, HOST, PATH, ROOT, SOCK, SOCKET, URI, URL]

# The last word of a name that sets something public, unless the name or the value looks like a secret's.
settingWords: [BRANCH, BUILD, CHECKSUM, COMMIT, DIGEST, DIR, DIRECTORY, DOMAIN, DRIVER, ENV, ENVIRONMENT, FILE, FOLDER,
  FORMAT, HASH, HOME, HOST, HOSTNAME, IMAGE, LANG, LEVEL, LOCALE, MODE, MODEL, MODULE, NAME, OPTIONS, PATH, PORT, REF,
  REGION, RELEASE, REV, REVISION, ROOT, SHA, TAG, TIMEOUT, TIMEZONE, TZ, VERSION, ZONE]

# In a `.env` file, these words in a name mark a secret, besides those for which the sandbox withholds a variable.
secretWords: [MNEMONIC, PEPPER, PIN, PW, PWD, SALT, SEED]

# A key with one of these words in its name is meant for the code that users get.
publicWords: [PUBLIC, PUBLISHABLE]
