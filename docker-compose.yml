# Millrace on Postgres, S3 and a Temporal server. docs/deployment.md is the manual.
#
#   sh docker/write-env.sh && docker compose up --build --wait

x-service: &service
  restart: unless-stopped
  logging: { driver: local }

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 2m

x-millrace: &millrace
  <<: *service
  build: .
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  # Draining takes up to 25 s.
  stop_grace_period: 35s
  volumes:
    - ${MILLRACE_CONFIG_FOLDER:-./docker/config}:/config:ro
    - models:/cache
  depends_on:
    postgres: { condition: service_healthy }
    s3-bucket: { condition: service_completed_successfully }
    temporal-namespace: { condition: service_completed_successfully }

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: millrace
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run sh docker/write-env.sh}

x-connections: &connections
  <<: *s3-keys
  DATABASE_URL: postgres://millrace:${CATALOG_PASSWORD:?run sh docker/write-env.sh}@postgres/millrace
  MILLRACE_STORAGE: s3://millrace/blobs
  # The store has no port outside, so parts of large uploads go through the server.
  MILLRACE_DIRECT_PARTS: 'false'
  AWS_ENDPOINT_URL_S3: http://s3:8333
  AWS_REGION: us-east-1
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: millrace
  MILLRACE_TEMPORAL_UI: http://localhost:${TEMPORAL_UI_PORT:-8233}
  MILLRACE_LOG_LEVEL: ${MILLRACE_LOG_LEVEL:-info}

services:
  server:
    <<: *millrace
    command: [server]
    environment:
      <<: *connections
      MILLRACE_ADMIN_TOKEN: ${MILLRACE_ADMIN_TOKEN:?run sh docker/write-env.sh}
      MILLRACE_WEBHOOK_SECRET: ${MILLRACE_WEBHOOK_SECRET:?run sh docker/write-env.sh}
    ports: ['127.0.0.1:${MILLRACE_PORT:-8470}:8470']
    healthcheck:
      <<: *probe
      test:
        - CMD
        - node
        - --eval
        - fetch('http://127.0.0.1:8470/health/ready').then(({ ok }) => process.exit(Number(!ok)))

  worker:
    <<: *millrace
    command: [worker]
    environment: *connections
    healthcheck:
      <<: *probe
      test: find /data/worker-alive -mmin -1 | grep -q .

  postgres:
    <<: *service
    image: postgres:16.13-bookworm
    # Temporal's pools alone can pass the default of 100.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run sh docker/write-env.sh}
      CATALOG_PASSWORD: ${CATALOG_PASSWORD:?run sh docker/write-env.sh}
      TEMPORAL_DB_PASSWORD: ${TEMPORAL_DB_PASSWORD:?run sh docker/write-env.sh}
    volumes:
      - ./docker/create-databases.sql:/docker-entrypoint-initdb.d/create-databases.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *probe
      # Over TCP, since on the socket it also answers while the databases are being created.
      test: pg_isready --host 127.0.0.1 --username postgres

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      # The master, the volume server and the filer ask for no key, so they stay on loopback.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    stop_grace_period: 35s
    volumes: ['s3:/data']
    healthcheck:
      <<: *probe
      test: wget -q -O /dev/null http://127.0.0.1:8333/healthz

  s3-bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, /create-bucket.sh, millrace]
    network_mode: service:s3
    volumes: ['./docker/create-bucket.sh:/create-bucket.sh:ro']
    depends_on:
      s3: { condition: service_healthy }

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [sh, /update-temporal-schema.sh]
    environment:
      SQL_PASSWORD: ${TEMPORAL_DB_PASSWORD:?run sh docker/write-env.sh}
    volumes: ['./docker/update-temporal-schema.sh:/update-temporal-schema.sh:ro']
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *service
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DB_PASSWORD:?run sh docker/write-env.sh}
      BIND_ON_IP: 0.0.0.0
      # Fixed for good at the first start.
      NUM_HISTORY_SHARDS: '512'
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic-config.yaml
      TEMPORAL_VERSION_CHECK_DISABLED: '1'
      LOG_LEVEL: warn
    volumes: ['./docker/temporal-dynamic-config.yaml:/etc/temporal/dynamic-config.yaml:ro']
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      <<: *probe
      test: nc -z 127.0.0.1 7233

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [sh, /create-namespace.sh, millrace]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes: ['./docker/create-namespace.sh:/create-namespace.sh:ro']
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    <<: *service
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: millrace
      TEMPORAL_CORS_ORIGINS: http://localhost:${TEMPORAL_UI_PORT:-8233}
      # It is served over plain HTTP, where some browsers drop a secure cookie and signals then fail.
      TEMPORAL_CSRF_COOKIE_INSECURE: 'true'
      TEMPORAL_NOTIFY_ON_NEW_VERSION: 'false'
    ports: ['127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8080']
    depends_on:
      temporal: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: wget -q -O /dev/null http://127.0.0.1:8080/

volumes:
  postgres:
  s3:
  models:
