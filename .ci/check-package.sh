#!/usr/bin/env bash
# Installs the last commit in both ways that docs/install.md gives, each in an empty folder outside
# the checkout, and has each installation take a picture from upload to approved and serve a
# TypeScript program. The tarball is built and run without the optional packages, and the
# installation from git runs on the newest Node.js that the docs recommend.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
dev_pid=

stop_dev() {
  kill "$dev_pid"
  wait "$dev_pid"
  dev_pid=
}

clean_up() {
  if [ -n "$dev_pid" ]; then
    stop_dev || true
    cat "$scratch/dev.log" >&2
  fi
  rm -rf "$scratch"
}
trap clean_up EXIT

# The embedded set-up is what is checked, whatever services the caller has.
unset DATABASE_URL "${!TEMPORAL_@}" MILLRACE_{CONFIG,DATA,HOST,STORAGE,TOKEN,URL}
export ONNXRUNTIME_NODE_INSTALL=skip
# With no prebuilt binary to download, SQLite compiles three times here. Unoptimised, that is quick.
export CFLAGS=-O0 CXXFLAGS=-O0 JOBS=max

# A port that is free, as is the one 1000 above it, where Temporal puts its Web UI.
free_port() {
  node --input-type=module --eval '
    import { once } from "node:events";
    import { createServer } from "node:net";
    const listen = (port) => once(createServer().listen(port, "127.0.0.1").unref(), "listening");
    for (;;) {
      const port = 20000 + Math.floor(Math.random() * 10000);
      if (await Promise.all([listen(port), listen(port + 1000)]).catch(() => false)) {
        process.stdout.write(String(port));
        break;
      }
    }'
}

wait_for() {
  local what=$1 deadline=$((SECONDS + 300))
  shift
  until "$@"; do
    if ! kill -0 "$dev_pid" || ((SECONDS > deadline)); then
      echo "Gave up waiting for $what." >&2
      exit 1
    fi
    sleep 1
  done
}

is_approved() {
  timeout 60 "$millrace" status --status approved --json |
    node --eval 'process.exit(JSON.parse(fs.readFileSync(0, "utf8")).total === 1 ? 0 : 1)'
}

# As npm does where a package has no build for the machine.
remove_optional_packages() {
  node --eval 'for (const name in require(process.argv[1]).optionalDependencies)
    fs.rmSync(`node_modules/${name}`, { recursive: true, force: true })' "$scratch/clone/package.json"
}

install_into() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  echo "Installing from the $1, on Node.js $(node --version)"
  shift
  npm init --yes >/dev/null
  npm pkg set --json allowScripts.better-sqlite3=true
  timeout 900 npm install --prefer-offline --loglevel error "$@"
}

check() {
  millrace=$PWD/node_modules/.bin/millrace
  grep --quiet --line-regexp --fixed-strings "## $("$millrace" --version)" node_modules/millrace/CHANGELOG.md

  # No model runs below, so files that only the tagger reads would not be missed.
  for folder in data examples; do diff -r "$scratch/clone/$folder" "node_modules/millrace/$folder"; done
  for script in "$scratch"/clone/scripts/*.sh; do cmp "$script" "node_modules/millrace/scripts/${script##*/}"; done

  : >"$scratch/dev.log"
  MILLRACE_PORT=$(free_port) MILLRACE_TEMPORAL_PORT=$(free_port) "$millrace" dev >>"$scratch/dev.log" 2>&1 &
  dev_pid=$!
  wait_for 'millrace dev to start' grep --quiet 'Millrace is running' "$scratch/dev.log"
  timeout 180 "$millrace" upload node_modules/millrace/examples/red-kayak.svg --wait
  timeout 60 "$millrace" approve --all
  wait_for 'the picture to be approved' is_approved
  cp "$scratch/clone/.ci/consumer.ts" consumer.mts
  "$scratch/clone/node_modules/.bin/tsc" consumer.mts --strict --module nodenext --target es2023 \
    --typeRoots "$scratch/clone/node_modules/@types" --types node
  timeout 180 node consumer.mjs
  stop_dev
  echo "Millrace took a picture to approved"
}

git clone --quiet "$checkout" "$scratch/clone"
cd "$scratch/clone"
timeout 900 npm ci --prefer-offline --ignore-scripts
remove_optional_packages
timeout 600 npm pack --pack-destination "$scratch"

install_into tarball "$scratch"/millrace-*.tgz
remove_optional_packages
check

newer_node=node-linux-$(node --print process.arch)
npm install --prefix "$scratch/node" --loglevel error "$newer_node@24"
export npm_config_nodedir=$scratch/node/node_modules/$newer_node
PATH=$npm_config_nodedir/bin:$PATH
install_into repository --allow-git=root "git+file://$scratch/clone"
echo 'tagging: none' >millrace.yaml
check
