#!/bin/sh
# Usage: create-bucket.sh NAME
set -eu

# The filer is named because the master learns of it only some seconds after the start.
weed_shell() { echo "$1" | timeout 60 weed shell -master=127.0.0.1:9333 -filer=127.0.0.1:8888; }
has_bucket() { weed_shell s3.bucket.list | grep -qw "$1"; }

has_bucket "$1" || weed_shell "s3.bucket.create -name $1"
# The shell's exit status does not say whether its command worked.
if ! has_bucket "$1"; then
  echo "The bucket $1 could not be created. See: docker compose logs s3" >&2
  exit 1
fi
