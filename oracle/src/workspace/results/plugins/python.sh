#!/bin/sh
# Puts the plugins back in front where a script has set PYTHONPATH itself.
case $PYTHONPATH: in "$CDIR_PLUGINS/python:"*) ;; *) export PYTHONPATH="$CDIR_PLUGINS/python${PYTHONPATH:+:$PYTHONPATH}" ;; esac
exec "$@"
