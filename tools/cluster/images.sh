# Images, built with no registry. Each stand-in takes the name of the official image that it stands for, so the
# chart's defaults run here as they are.

declare -A STAND_INS=(
  [pause:local]=pause
  [busybox:1.37]=musl
  [alpine:3]=musl
  [node:26-trixie-slim]=node-slim
  [node:26-trixie]=node
  [python:3.13-trixie]=python
  [postgres:17-trixie]=postgres
  [redis:8.0]=servers
  [haproxy:3.0]=haproxy
  [ubuntu/squid:6.6-24.04_beta]=servers
)

full_name() { [[ $1 == */* ]] && echo "docker.io/$1" || echo "docker.io/library/$1"; }
buildah() { command buildah --root "$IMAGES/storage" --runroot "$IMAGES/run" "$@"; }

# build NAME ARGUMENT...
build() {
  local log
  log=$(buildah build --pull-never --isolation chroot --format docker --layers --tag "$(full_name "$1")" "${@:2}" 2>&1) ||
    die "cannot build $1: $(tail -n 30 <<<"$log")"
}

# save DIRECTORY NAME: adds the image to an OCI layout, in which images share their layers.
save() { buildah push -q --compression-format zstd --compression-level 1 "$(full_name "$2")" "oci:$1:$(full_name "$2")"; }

import_images() {
  local pid
  pid=$(init_pid) || die "not running"
  tar -C "$1" -c . | nsenter --target "$pid" --net --mount --pid ctr --namespace k8s.io images import - >/dev/null
}

build_debian() {
  local mirror container
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  container=$(buildah from scratch)
  mmdebstrap --quiet --variant=apt --skip=check/empty --skip=cleanup/apt/lists \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
    trixie "$(buildah mount "$container")" "deb $mirror trixie main"
  buildah commit -q --rm "$container" localhost/debian >/dev/null
}

build_stand_ins() {
  local name recipe
  recipe=$(cat "$HERE"/images.sh "$HERE"/stand-ins/* "$REPO/examples/spur-gear/Dockerfile" | sha256sum)
  [[ $(cat "$IMAGES/recipe" 2>/dev/null) == "$recipe" ]] && return
  buildah inspect --type image localhost/debian &>/dev/null || build_debian
  rm -rf "$IMAGES"/{stand-ins,context}
  cp -r "$HERE/stand-ins" "$IMAGES/context"
  cp "$(node -p process.execPath)" "$IMAGES/context/node"
  cp -r "$(dirname "$(realpath "$(command -v npm)")")/.." "$IMAGES/context/npm"
  for name in "${!STAND_INS[@]}"; do
    build "$name" --target "${STAND_INS[$name]}" "$IMAGES/context"
    save "$IMAGES/stand-ins" "$name"
  done
  build turnyard-openscad:1 "$REPO/examples/spur-gear"
  save "$IMAGES/stand-ins" turnyard-openscad:1
  build runsc --target runsc --output "type=local,dest=$IMAGES/runsc" "$IMAGES/context"
  echo "$recipe" >"$IMAGES/recipe"
}

load() (
  cd "$REPO"
  name=${TURNYARD_TEST_IMAGE:-turnyard:$(node -p 'require("./package.json").version')}
  layout=$(mktemp -d)
  trap 'rm -rf "$layout"' EXIT
  deploy/stage "$(dpkg --print-architecture)"
  build "$name" --file deploy/Dockerfile .image
  save "$layout" "$name"
  import_images "$layout"
  echo "loaded $name"
)
