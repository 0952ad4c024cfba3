name: cdir
description: Judge a branch by the policy, checks and locks of its base

inputs:
  base-ref:
    description: The ref that the branch is to be merged into, such as origin/main
    required: true
  lock:
    description: The lock to judge by, such as IL-0001
  allow-tests:
    description: Tests that a maintainer lets the branch change, one a line
  allow-failing-tests:
    description: Tests that a maintainer lets fail, one a line
  allow-config-change:
    description: Whether the branch may change the policy, the checks or a lock (true or false)
    default: "false"
  github-token:
    description: Reads the pull request's reviews, where a maintainer writes `/cdir accept TOKEN`; empty turns that off
    default: ${{ github.token }}
  claims:
    description: A JSON file with what the agent says it ran
  signing-key:
    description: The secret key that signs the receipt; without one there is no receipt
  format:
    description: terminal or md for the log; json, junit or sarif for a file
    default: terminal
  sandbox:
    description: The sandbox tier; by default the strongest that works on the runner
  working-directory:
    description: The project's folder in the checkout
    default: .
  binary:
    description: The absolute path of a cdir outside the checkout; by default the binary released from the action's commit, or else one that it builds

outputs:
  report:
    description: The report's file, for json, junit and sarif
    value: ${{ steps.judge.outputs.report }}
  receipt:
    description: The receipt's file, if there is a signing key
    value: ${{ steps.judge.outputs.receipt }}

runs:
  using: composite
  steps:
    # A step of its own, so that no build script sees the key.
    - id: build
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: exec bash "$GITHUB_ACTION_PATH/action/build.sh"
    - id: accepted
      shell: bash
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: exec bash "$GITHUB_ACTION_PATH/action/accepted.sh"
    - id: judge
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CDIR_SIGNING_KEY: ${{ inputs.signing-key }}
        INPUT_BINARY: ${{ steps.build.outputs.binary }}
        INPUT_BASE_REF: ${{ inputs.base-ref }}
        INPUT_LOCK: ${{ inputs.lock }}
        INPUT_ALLOW_TESTS: ${{ inputs.allow-tests }}
        INPUT_ALLOW_FAILING_TESTS: ${{ inputs.allow-failing-tests }}
        INPUT_ALLOW_CONFIG_CHANGE: ${{ inputs.allow-config-change }}
        INPUT_ACCEPTED: ${{ steps.accepted.outputs.tokens }}
        INPUT_CLAIMS: ${{ inputs.claims }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
      run: exec bash "$GITHUB_ACTION_PATH/action/judge.sh"
