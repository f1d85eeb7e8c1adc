#!/usr/bin/env bash
# Builds the apps of the last release from git history, once, and prints the folder of that checkout.
set -euo pipefail
release=9d4f37d
folder=${XDG_CACHE_HOME:-$HOME/.cache}/olm-ts/release-$release

if [[ ! -f $folder/apps/controller/dist/main.js ]]; then
  mkdir -p "$folder"
  git -C "$(dirname "$0")/../.." archive $release | tar -xC "$folder"
  (cd "$folder" && npm ci --prefer-offline && npm run build --workspace @olm-ts/controller) >&2
fi
echo "$folder"
