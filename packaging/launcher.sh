#!/bin/sh
# The program of the main npm package. It becomes this platform's binary, so no process stands between cdir and
# its signals, exit code or terminal.
set -eu

case $(uname -sm) in
"Linux x86_64") platform=linux-x64 ;;
"Linux aarch64") platform=linux-arm64 ;;
"Darwin arm64") platform=darwin-arm64 ;;
*) echo "cdir: error: there is no binary for $(uname -sm); build cdir from source" >&2 && exit 127 ;;
esac

program=$(readlink -f "$0")
package=${program%/bin/cdir}
carrier=cdir-cli-$platform
parent=${package%/*}
case ${parent##*/} in
@*) carrier=${parent##*/}/$carrier parent=${parent%/*} ;;
esac

# Within this package or beside it. Node would also look in every folder above, which may be anyone's.
for modules in "$package/node_modules" "$parent"; do
    if [ -x "$modules/$carrier/bin/cdir" ]; then
        exec "$modules/$carrier/bin/cdir" "$@"
    fi
done
echo "cdir: error: the package $carrier, which holds the binary, is missing; install it along with this one" >&2
exit 127
