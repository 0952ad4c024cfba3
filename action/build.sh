#!/usr/bin/env bash
# Finds, downloads or builds the cdir that judges. It never comes from the branch under test.
set -euo pipefail

ensure_outside_checkout() {
    if [[ "$(realpath "$1")/" == "$(realpath "$GITHUB_WORKSPACE")/"* ]]; then
        echo "::error::$2 lies in the checkout, so the branch would judge itself; use the action by its repository and commit" >&2
        exit 1
    fi
}

ensure_outside_checkout "$GITHUB_ACTION_PATH" "The action"
binary=${INPUT_BINARY:-}
if [[ -z $binary ]]; then
    # cargo and rustup read settings from the current folder, which must not be the branch's.
    cd "$GITHUB_ACTION_PATH"
    binary=$(bash action/download.sh)
fi
if [[ -z $binary ]]; then
    cargo build --release --locked --bin cdir --target-dir "$RUNNER_TEMP/cdir-build"
    binary=$RUNNER_TEMP/cdir-build/release/cdir
fi
if [[ $binary != /* || ! -x $binary ]]; then
    echo "::error::binary must be the absolute path of a program" >&2
    exit 1
fi
ensure_outside_checkout "$binary" "The binary"
echo "binary=$binary" >>"$GITHUB_OUTPUT"
