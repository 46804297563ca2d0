#!/bin/sh
# Runs a command as a user who is not root, since root can make namespaces that others cannot.
set -eu
[ "$(id -u)" = 0 ] || exec "$@"
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
chown 65534:65534 "$home"
as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$home" "$@"; }
if as_nobody node -e 'fs.readFileSync(path.resolve("package.json"))' 2>/dev/null; then
  as_nobody "$@"
else
  echo "only root can read this checkout, so this runs as an ordinary user of a namespace" >&2
  unshare --map-user=65534 --map-group=65534 "$@"
fi
