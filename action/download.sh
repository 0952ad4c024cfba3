#!/usr/bin/env bash
# Prints the path of the binary that was released from the action's own commit, or nothing if there is none.
set -euo pipefail

none() {
    echo "cdir is built from source, since $1" >&2
    exit 0
}

fail() {
    echo "::error::$1" >&2
    exit 1
}

# Fails only if the release has no such file. Any other trouble ends the script.
fetch() {
    local status
    status=$(curl --silent --show-error --location --proto-redir =https --retry 2 --max-time 300 \
        --output "$1" --write-out '%{http_code}' "$release/$1") || fail "cannot download $release/$1"
    [[ $status == 200 || $status == 404 ]] || fail "cannot download $release/$1: status $status"
    [[ $status == 200 ]]
}

listed_hash() {
    awk -v file="$1" '$2 == file { print $1 }' SHA256SUMS
}

check_hash() {
    local found
    if command -v sha256sum >/dev/null; then found=$(sha256sum "$1"); else found=$(shasum -a 256 "$1"); fi
    [[ ${found%% *} == "$(listed_hash "$1")" ]] || fail "$release/$1 does not match its hash in SHA256SUMS"
}

commit=$(<"$GITHUB_ACTION_PATH/action/commit")
[[ $commit =~ ^[0-9a-f]{40,64}$ && -n ${ACTION_REPOSITORY:-} ]] || none "the action does not know its own commit"
version=$(sed -n '/^\[workspace.package\]/,/^\[/s/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
[[ -n $version ]] || fail "the action's Cargo.toml has no version"
system=$(uname -s | tr '[:upper:]' '[:lower:]')
if [[ $system == linux ]]; then
    glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc=
    [[ $glibc =~ ^glibc\ 2\.([0-9]+) && ${BASH_REMATCH[1]} -ge 28 ]] || none "a release needs glibc 2.28"
fi
release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version
name=cdir-$version-$system-$(uname -m)
folder=$(mktemp -d "$RUNNER_TEMP/cdir-release.XXXXXX")
cd "$folder"

fetch COMMIT || none "there is no release v$version"
fetch SHA256SUMS || fail "the release v$version has no SHA256SUMS"
check_hash COMMIT
[[ $(<COMMIT) == "$commit" ]] || none "the release v$version is of another commit"
if ! fetch "$name.tar.gz"; then
    [[ -z $(listed_hash "$name.tar.gz") ]] || fail "the release v$version lacks $name.tar.gz, which SHA256SUMS lists"
    none "the release v$version has no binary for this machine"
fi
check_hash "$name.tar.gz"
tar -xzf "$name.tar.gz" "$name/bin/cdir"
[[ $("$name/bin/cdir" --version) == "$version" ]] || fail "$name.tar.gz does not hold a cdir $version that runs here"
echo "$folder/$name/bin/cdir"
