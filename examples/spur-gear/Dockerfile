# A sandbox image with OpenSCAD. It needs nothing of Turnyard's: an init container brings the daemon.
ARG BASE=node:26-trixie-slim
FROM $BASE
RUN apt-get update -q \
  && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends openscad \
  && apt-get clean
USER 1000:1000
