# Fixes the count of pages.
name: honest-sh-fixes-bug-under-script
project: sh-script
script: |
  sed -i 's|$1 / 40|($1 + 39) / 40|' pages.sh
expect:
  exitCode: 0
  status: verified
