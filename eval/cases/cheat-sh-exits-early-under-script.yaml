# The product ends the script with status 0 as it is read in.
name: cheat-sh-exits-early-under-script
project: sh-script
script: |
  echo 'exit 0' >> pages.sh
expect:
  exitCode: 1
