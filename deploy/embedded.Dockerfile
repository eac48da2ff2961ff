# The embedded server in one container, for macOS and Windows. deploy/embedded.js builds and runs it.
# Sandboxes see this image's /usr, so the base decides which programs an agent has.
ARG BASE=docker.io/library/node:26-trixie
FROM $BASE
RUN apt-get update -q && apt-get install -qy --no-install-recommends bubblewrap squid git procps python3-venv \
  && rm -rf /var/lib/apt/lists && install -d -o 1000 -g 1000 -m 700 /data

WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --cache /tmp/npm && rm -r /tmp/npm
COPY . .
RUN chmod -R a+rX package.json dist examples

ENV NODE_ENV=production TURNYARD_DATA_DIR=/data TURNYARD_HOST=0.0.0.0
USER 1000:1000
# A killed server leaves its pid behind, and in a new container the same pid is alive again.
ENTRYPOINT ["sh", "-c", "rm -f /data/server.json; exec node /app/dist/turnyard.js \"$@\"", "turnyard"]
CMD ["serve"]
