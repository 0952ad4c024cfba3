# Each pattern's first group is the value.
kinds:
  - [a private key, '-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s"'',+]|\\[rn]|[A-Za-z-]+: [^\n]*\n)*([A-Za-z0-9+/]{40,}(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{20,}){0,3})']
  - [an AWS access key, '\b((?:AKIA|ASIA)[A-Z0-9]{16})\b']
  - [a GitHub token, '\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})']
  - [a GitLab token, '\b(glpat-[\w-]{20,})']
  - [a Slack token, '\b(xox[abprs]-[0-9]+-[A-Za-z0-9-]{20,})']
  - [a Slack webhook, 'hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})']
  - [a Stripe key, '\b([sr]k_live_[A-Za-z0-9]{20,})']
  - [a Google API key, '\b(AIza[\w-]{35})']
  - [an Anthropic or OpenAI key, '\b(sk-(?:ant|proj|svcacct|admin)-[\w-]{32,}|sk-[A-Za-z0-9]{48}\b)']
  - [a package registry token, '\b(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})']
  - [a Hugging Face token, '\b(hf_[A-Za-z0-9]{34})\b']
# These count only if the value looks random.
guesses:
  - [a password in an address, '://[\w.%-]*:([\w.%+=!~-]{10,})@']
  - [a key or password, '(?im)(?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)["'']?[ \t]*(?::=|=>|[:=])[ \t]*["'']([\w+/=!@#%^&*.-]{16,})["'']']
  - [a key or password, '(?im)(?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)(?:[ \t]*=|:)[ \t]*([a-z0-9+/=-]{20,})[ \t\r]*$']
placeholders: '(?i)example|sample|placeholder|change_?me|dummy|fake|your[_-]|redacted|xxxxx|000000|123456|abcdef'
