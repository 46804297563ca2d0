#!/bin/sh
# Installs redis-server if there is none. Ways that need no root, and start no system service, come first.
set -u
cd "$(dirname "$0")/.." || exit 1

has() { command -v "$1" >/dev/null 2>&1; }
found() { has redis-server || has valkey-server || [ -x .tools/redis/bin/redis-server ]; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_with() {
  case $1 in
    brew) brew install redis ;;
    micromamba | mamba | conda)
      "$1" create --yes --quiet --prefix "$PWD/.tools/redis" --override-channels --channel conda-forge redis-server ;;
    apt-get)
      as_root apt-get update -qq
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server ;;
    dnf) as_root dnf install -y valkey || as_root dnf install -y redis ;;
  esac
}

found && exit 0
for manager in brew micromamba mamba conda apt-get dnf; do
  has "$manager" || continue
  echo "redis-server is missing; installing it with $manager"
  install_with "$manager"
  found && exit 0
done
echo "could not install redis-server; install it or valkey-server by hand, and run this again" >&2
exit 1
