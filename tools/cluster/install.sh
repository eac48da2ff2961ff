# The programs that the cluster is made of.

KUBERNETES=1.34.3

install_tools() {
  local package missing=()
  for package in containerd runc buildah podman mmdebstrap iptables conntrack iproute2 openssl curl; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    # Another set-up may hold the lock on the lists, which apt does not wait for.
    retry 120 apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
      install -qqy --no-install-recommends "${missing[@]}" >/dev/null
  fi
  [[ -e $TOOLS/.$KUBERNETES ]] && return
  micromamba create -qy -p "$TOOLS" -c conda-forge \
    kubernetes-{server,node,client}="$KUBERNETES" kubernetes-helm etcd cni-plugins coredns traefik grpcurl
  touch "$TOOLS/.$KUBERNETES"
}
