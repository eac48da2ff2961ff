# One image for every service, the CLI and the sandbox's daemon. Run deploy/stage first: the context is .image/.
# On a base that has Node and git, the build needs no network.
ARG BASE=node:26-trixie-slim
FROM $BASE

# The gateway clones and pushes.
RUN command -v git || { apt-get update -q && apt-get install -qy --no-install-recommends git ca-certificates \
  && rm -rf /var/lib/apt/lists /var/cache/apt; }

# Node with its loader and libraries, so that the daemon runs in any sandbox image, musl included.
# No name here holds "node": an agent's `pkill node` must not match.
WORKDIR /app/daemon
RUN node=$(command -v node) && ln -s "$node" runtime \
  && ln -s "$(ldd "$node" | awk '$1 ~ /^\// { print $1 }')" loader \
  && ln -s $(ldd "$node" | awk '$2 == "=>" { print $3 }') .

ARG TARGETARCH
WORKDIR /app
COPY $TARGETARCH/node_modules node_modules
COPY app .
ENV NODE_ENV=production
USER 1000:1000
ENTRYPOINT ["node", "/app/dist/turnyard.js"]
CMD ["--help"]
