# Debian, because Temporal's worker and the model runtime have no builds for musl.
FROM node:22.22.2-bookworm-slim AS base

FROM base AS build
# better-sqlite3 compiles when it cannot download a prebuilt binary.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends g++ make python3
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# With scripts, npm would build Millrace before its source is here. Only better-sqlite3 needs its own.
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM base
# Perl runs ExifTool, and without a font the text in an SVG is drawn as boxes.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates ffmpeg fonts-dejavu-core perl tini \
  && rm -rf /var/lib/apt/lists/*
RUN install --directory --owner node --group node /data /cache \
  && ln --symbolic /app/bin/millrace.js /usr/local/bin/millrace
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/bin /app/bin
COPY --from=build /app/data /app/data
COPY --from=build /app/examples /app/examples
COPY --from=build /app/dist /app/dist

ENV NODE_ENV=production MILLRACE_HOST=0.0.0.0 MILLRACE_DATA=/data MILLRACE_CACHE=/cache
# A millrace.yaml mounted here is read.
WORKDIR /config
# The user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8470
ENTRYPOINT ["tini", "--", "millrace"]
CMD ["server"]
