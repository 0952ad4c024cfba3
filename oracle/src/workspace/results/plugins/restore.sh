# shellcheck shell=sh disable=SC2154 # cdir sets `results` above this text, and adds its exports below.
# Sourced by a shim whose caller has filtered the environment. Fails below a runner, since that caller is then a test.
pid=$PPID
while [ "${pid:-0}" -gt 1 ]; do
    [ -e "$results/runner.$pid" ] && return 1
    if { read -r stat <"/proc/$pid/stat"; } 2>/dev/null; then
        stat=${stat##*) ? } && pid=${stat%% *}
    else
        pid=$(ps -o ppid= -p "$pid" 2>/dev/null) && pid=${pid##* }
    fi
done
