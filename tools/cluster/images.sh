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
OPENSCAD=turnyard-openscad:1

full_name() { [[ $1 == */* ]] && echo "docker.io/$1" || echo "docker.io/library/$1"; }
stored() { command "$1" --root "$IMAGES/storage" --runroot "$IMAGES/run" "${@:2}"; }
buildah() { stored buildah "$@"; }

# build NAME ARGUMENT...
build() {
  local log
  log=$(buildah build --pull-never --isolation chroot --format docker --layers --tag "$(full_name "$1")" "${@:2}" 2>&1) ||
    die "cannot build $1: $(tail -n 30 <<<"$log")"
}

# import_images NAME...: through one archive, which has each shared layer once and compresses none.
import_images() {
  local pid name
  pid=$(init_pid) || die "not running"
  stored podman save -q --multi-image-archive $(for name; do full_name "$name"; done) |
    nsenter --target "$pid" --net --mount --pid ctr --namespace k8s.io images import - >/dev/null
}

build_debian() {
  local mirror container
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  container=$(buildah from scratch)
  # PostgreSQL's JIT and OpenSCAD's preview would bring a third of all the bytes.
  mmdebstrap --quiet --variant=apt --skip=check/empty --skip=cleanup/apt/lists --aptopt='Acquire::Languages none' \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
    --dpkgopt='path-exclude=/usr/lib/*/'{libLLVM,libz3,libgallium,llvmjit,bitcode}'*' \
    trixie "$(buildah mount "$container")" "deb $mirror trixie main"
  buildah commit -q --rm "$container" localhost/debian >/dev/null
}

build_stand_ins() {
  local name recipe
  recipe=$(cat "$HERE"/images.sh "$HERE"/stand-ins/* "$REPO/examples/spur-gear/Dockerfile" | sha256sum)
  [[ $(cat "$IMAGES/recipe" 2>/dev/null) == "$recipe" ]] && return
  buildah inspect --type image localhost/debian &>/dev/null || build_debian
  rm -rf "$IMAGES/context"
  cp -r "$HERE/stand-ins" "$IMAGES/context"
  cp "$(node -p process.execPath)" "$IMAGES/context/node"
  cp -r "$(dirname "$(realpath "$(command -v npm)")")/.." "$IMAGES/context/npm"
  for name in "${!STAND_INS[@]}"; do
    build "$name" --target "${STAND_INS[$name]}" "$IMAGES/context"
  done
  build $OPENSCAD "$REPO/examples/spur-gear"
  build runsc --target runsc --output "type=local,dest=$IMAGES/runsc" "$IMAGES/context"
  echo "$recipe" >"$IMAGES/recipe"
}

load() (
  cd "$REPO"
  name=${TURNYARD_TEST_IMAGE:-turnyard:$(node -p 'require("./package.json").version')}
  deploy/stage "$(dpkg --print-architecture)"
  build "$name" --file deploy/Dockerfile .image
  import_images "$name"
  echo "loaded $name"
)
