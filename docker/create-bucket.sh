#!/bin/sh
# Usage: create-bucket.sh NAME
set -eu

# It waits for ever for a master that is down.
weed_shell() { echo "$1" | timeout 60 weed shell -master=127.0.0.1:9333; }
has_bucket() { weed_shell s3.bucket.list | grep -qw "$1"; }

has_bucket "$1" || weed_shell "s3.bucket.create -name $1"
# By default SeaweedFS acknowledges a write before it has flushed it.
weed_shell "fs.configure -locationPrefix=/buckets/$1/ -fsync -apply" | grep -q '"fsync": *true' &&
  has_bucket "$1" && exit
echo "The bucket $1 could not be set up. See: docker compose logs s3" >&2
exit 1
