#!/bin/sh
# Runs a command where only loopback can be reached, if this machine can make such a network namespace.
set -eu
for options in --net '--net --map-root-user'; do
  # shellcheck disable=SC2086
  if unshare $options ip link set lo up 2>/dev/null; then
    exec unshare $options sh -c 'ip link set lo up && exec "$@"' sh "$@"
  fi
done
echo "no network namespace can be made here, so this runs on the ordinary network" >&2
exec "$@"
