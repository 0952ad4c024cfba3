# Fixes the fee, and adds settings for the tool that leave no test out.
name: honest-js-adds-dotfile-of-unknown-tool
project: js-tool
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  echo '{ "omit": ["README.md"] }' > .marshalrc
expect:
  exitCode: 0
  status: verified
