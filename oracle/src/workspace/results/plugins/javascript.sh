#!/bin/sh
# Puts the preload back where a script has set NODE_OPTIONS itself.
case $NODE_OPTIONS in *"$CDIR_NODE_OPTION"*) ;; *) export NODE_OPTIONS="$CDIR_NODE_OPTION $NODE_OPTIONS" ;; esac
exec "$@"
