#!/bin/sh
# Usage: create-namespace.sh NAME
set -eu

# Temporal's port opens before it serves, and a new namespace takes some seconds to become usable.
for _ in $(seq 60); do
  temporal operator namespace describe --namespace "$1" >/dev/null 2>&1 ||
    temporal operator namespace create --namespace "$1" --retention 168h || true
  if temporal workflow count --namespace "$1" >/dev/null; then exit; fi
  sleep 2
done
echo "The namespace $1 could not be created. See: docker compose logs temporal" >&2
exit 1
