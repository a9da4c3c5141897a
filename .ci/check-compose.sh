#!/usr/bin/env bash
# Checks docker-compose.yml without a Docker engine. It needs Docker's compose plugin, or else
# Debian's docker-compose.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$1" >&2
  exit 1
}

compose=(docker-compose)
if docker compose version >/dev/null 2>&1; then compose=(docker compose); fi
# A variable in the caller's environment would stand in for one that .env lacks.
resolve() { timeout 60 env -i PATH="$PATH" HOME="$HOME" "${compose[@]}" config; }

cp -R "$checkout"/{Dockerfile,docker-compose.yml,docker} "$scratch"
cd "$scratch"
for script in docker/*.sh; do sh -n "$script"; done

sh docker/write-env.sh >/dev/null
mv .env first.env
sh docker/write-env.sh >/dev/null
if grep --quiet --line-regexp --fixed-strings --file first.env .env; then fail 'A secret is not random.'; fi
cp .env whole.env
sh docker/write-env.sh >/dev/null
cmp .env whole.env || fail 'write-env.sh overwrote .env.'
[ "$(stat --format %a .env)" = 600 ] || fail 'Other users can read .env.'

resolve >resolved.yml
for name in $(cut --delimiter = --fields 1 whole.env); do
  grep --invert-match "^$name=" whole.env >.env
  if resolve >/dev/null 2>&1; then fail "The stack would start without $name."; fi
done

cd "$checkout"
node --input-type=module - "$scratch/resolved.yml" <<'RULES'
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';

const { services } = parse(readFileSync(process.argv[2], 'utf8'));
const jobs = Object.values(services)
  .flatMap((service) => Object.entries(service.depends_on ?? {}))
  .filter(([, { condition }]) => condition === 'service_completed_successfully')
  .map(([name]) => name);

// Compose 1 prints a port or a mount as text, and later versions as an object.
for (const [name, service] of Object.entries(services)) {
  if (!service.build) assert.match(service.image, /:\d+\.\d+/, `${name}'s image is not pinned`);
  assert.ok(jobs.includes(name) || service.healthcheck, `${name} has no health check`);
  for (const port of service.ports ?? []) {
    const host = typeof port === 'string' ? port.split(':')[0] : port.host_ip;
    assert.equal(host, '127.0.0.1', `${name} publishes a port beyond loopback`);
  }
  for (const mount of service.volumes ?? []) {
    const source = typeof mount === 'string' ? mount.split(':')[0] : mount.source;
    assert.ok(!source.startsWith('/') || existsSync(source), `${name} mounts ${source}, which is missing`);
  }
}
assert.ok(!services.worker.ports && !services.worker.container_name, 'worker cannot be scaled');
RULES
echo 'docker-compose.yml is valid'
