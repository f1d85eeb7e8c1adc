# The bundle is plain JavaScript, so it is built once for every platform.
FROM --platform=$BUILDPLATFORM docker.io/library/node:24.22.1-slim@sha256:55fb5f5a527ea2c5c4a95f963e48ef90aa38c7b346054fdc8ee9957a2b55d205 AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build --workspace @olm-ts/controller \
  && echo '{"type":"module"}' > apps/controller/dist/package.json

FROM docker.io/library/node:24.22.1-slim@sha256:55fb5f5a527ea2c5c4a95f963e48ef90aa38c7b346054fdc8ee9957a2b55d205
COPY --from=build /source/apps/controller/dist /app
USER 65532:65532
ENV HOME=/tmp MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=131072 NODE_ENV=production
ENTRYPOINT ["/usr/local/bin/node", "--max-semi-space-size=4", "--heap-growing-percent=50", "--no-turbo-inlining", "/app/main.js"]
