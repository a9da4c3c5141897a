# Sourced by .ci/run. Starts PostgreSQL and an S3 server on loopback, exports where they are, and
# stops them when the shell exits.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/millrace-ci
scratch=$(mktemp -d)
chmod 755 "$scratch"

free_port() {
  python3 -c 'import random, socket
while True:
    try:
        port = random.randrange(10000, 20000)
        for each in (port, port + 10000): socket.socket().bind(("127.0.0.1", each))
        break
    except OSError: pass
print(port)'
}

# PostgreSQL refuses to run as root.
postgres_bin=$(find /usr/lib/postgresql -maxdepth 2 -name bin | sort -V | tail -n 1)
as_postgres() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

stop_services() {
  as_postgres "$postgres_bin/pg_ctl" --pgdata "$scratch/postgres" --mode immediate --silent stop || true
  if [ -n "${s3_pid:-}" ]; then kill -9 "$s3_pid" || true; fi
  rm -rf "$scratch"
}
trap stop_services EXIT

postgres_port=$(free_port)
mkdir "$scratch/postgres"
if [ "$(id -u)" = 0 ]; then chown postgres "$scratch/postgres"; fi
as_postgres "$postgres_bin/initdb" --auth trust --username millrace --encoding UTF8 --no-locale \
  "$scratch/postgres" >/dev/null
as_postgres "$postgres_bin/pg_ctl" --pgdata "$scratch/postgres" --log "$scratch/postgres/log" --wait --silent \
  --options "-p $postgres_port -c listen_addresses=127.0.0.1 -c unix_socket_directories=''" start
export TEST_DATABASE_URL=postgres://millrace@127.0.0.1:$postgres_port/postgres
export PATH=$postgres_bin:$PATH

# SeaweedFS where conda-forge serves it for this processor, and else moto.
if [ ! -x "$tools/seaweedfs/bin/weed" ] && [ ! -x "$tools/moto/bin/moto_server" ]; then
  micromamba create --yes --quiet --prefix "$tools/seaweedfs" --override-channels --channel conda-forge seaweedfs ||
    { python3 -m venv "$tools/moto" && "$tools/moto/bin/pip" install --quiet 'moto[s3]~=5.1' flask flask-cors; }
fi

s3_port=$(free_port)
if [ -x "$tools/seaweedfs/bin/weed" ]; then
  mkdir "$scratch/s3"
  echo '{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
    "credentials": [{"accessKey": "test", "secretKey": "test-secret"}]}]}' >"$scratch/s3.json"
  "$tools/seaweedfs/bin/weed" server -dir="$scratch/s3" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -master.port="$(free_port)" -volume.port="$(free_port)" -filer.port="$(free_port)" \
    -master.volumeSizeLimitMB=256 -volume.max=200 \
    -s3 -s3.port="$s3_port" -s3.config="$scratch/s3.json" >"$scratch/s3.log" 2>&1 &
else
  "$tools/moto/bin/moto_server" --host 127.0.0.1 --port "$s3_port" >"$scratch/s3.log" 2>&1 &
fi
s3_pid=$!
export TEST_S3_ENDPOINT=http://127.0.0.1:$s3_port
curl --silent --output /dev/null --retry 60 --retry-delay 1 --retry-connrefused "$TEST_S3_ENDPOINT" ||
  { cat "$scratch/s3.log"; exit 1; }
