#!/bin/sh
# Writes the secrets that docker-compose.yml requires into .env beside it.
set -eu
cd "$(dirname "$0")/.."

if [ -e .env ]; then
  echo '.env exists and was left alone, since the databases keep the passwords that they were made with.'
  exit
fi

hex() { od -A n -N 24 -t x1 /dev/urandom | tr -d ' \n'; }

umask 077
set -o noclobber
cat >.env <<SECRETS
MILLRACE_ADMIN_TOKEN=mr_$(hex)
MILLRACE_WEBHOOK_SECRET=whsec_$(head -c 32 /dev/urandom | base64)
POSTGRES_PASSWORD=$(hex)
CATALOG_PASSWORD=$(hex)
TEMPORAL_DB_PASSWORD=$(hex)
S3_SECRET_KEY=$(hex)
SECRETS
echo 'Wrote .env. Keep a copy with your backups.'
