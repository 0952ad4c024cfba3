#!/bin/sh
# Stands first on the PATH under a program's name, and hands the real program to its runner's script.
bin=${0%/*} name=${0##*/} rest=$PATH: passed=
# Only folders after this one count, so that a wrapper in front of it is not started again.
case :$rest in *":$bin:"*) ;; *) passed=1 ;; esac
while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    real=${folder:-.}/$name
    if [ "$folder" = "$bin" ]; then
        passed=1
    elif [ -n "$passed" ] && [ -f "$real" ] && [ -x "$real" ] && ! [ "$real" -ef "$0" ]; then
        # A version manager's own shim may look the name up again, and arrive here for ever. Once is a
        # program that restarts itself.
        case :$CDIR_SHIMMED: in *":$$=$real:"*"$$=$real:"*) continue ;; esac
        export CDIR_SHIMMED="$CDIR_SHIMMED:$$=$real"
        if [ -n "$CDIR_IN_RUNNER" ]; then exec "$real" "$@"; fi
        # shellcheck source=restore.sh
        [ -n "$CDIR_RESULTS" ] || . "$bin/../restore.sh" || exec "$real" "$@"
        exec "$CDIR_PLUGINS/bin/cdir-@RUNNER@" "$real" "$@"
    fi
done
echo "$name: not found" >&2
exit 127
