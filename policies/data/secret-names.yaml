# The variables that look like secrets, which a sandbox withholds.

# A name is split at underscores, and compared in upper case.
secretWords: [AUTH, AUTHORIZATION, COOKIE, CREDS, DSN, JWT, KEY, KEYS, PASS, PAT, WEBHOOK]
secretWordEndings: [ACCESSKEY, APIKEY, CREDENTIAL, CREDENTIALS, PASSPHRASE, PASSWD, PASSWORD, PRIVATEKEY, SECRET, SECRETS, TOKEN]
secretNames: [BW_SESSION, MYSQL_PWD]
# Git stops if one of its numbered settings is missing.
harmlessPrefixes: [GIT_CONFIG_KEY_]
