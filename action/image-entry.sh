#!/bin/sh
# `gatekeeper` in the image. What it writes in another user's checkout must stay writable by that user.
[ "$(stat -c %u .)" = "$(id -u)" ] || umask 000
exec /opt/gatekeeper/bin/gatekeeper "$@"
