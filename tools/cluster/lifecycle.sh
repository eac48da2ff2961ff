# Starting and stopping the cluster.

# One self-signed certificate and one admin token serve all components.
write_credentials() (
  cd "$DATA"
  umask 077
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >tokens.csv
  openssl genrsa -out sa.key 2048
  openssl req -x509 -newkey rsa:2048 -nodes -days 365 -keyout tls.key -out tls.crt -subj /CN=turnyard-cluster \
    -addext "subjectAltName=IP:$NODE_IP,IP:10.96.0.1,DNS:kubernetes.default.svc" 2>/dev/null
  cat >kubeconfig <<END
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "https://$NODE_IP:6443", certificate-authority: $DATA/tls.crt}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
current-context: local
END
)

# Makes a child of each cgroup that this process is in, moves into it, and records it.
enter_cgroups() {
  local controllers path dir lines
  lines=$(</proc/self/cgroup)
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    dir=/sys/fs/cgroup/${controllers:-unified}${path%/}/turnyard-cluster-$BASHPID
    mkdir "$dir"
    echo "$dir" >>"$DATA/cgroups"
    case $controllers in
      cpuset) cat "$dir/../cpuset.cpus" >"$dir/cpuset.cpus"; cat "$dir/../cpuset.mems" >"$dir/cpuset.mems" ;;
      # Otherwise the whole cluster would weigh as much as any one process beside it.
      cpu | cpu,*) echo 4096 >"$dir/cpu.shares" ;;
      # gVisor pods use many threads: leave the machine some.
      pids) echo $(($(</proc/sys/kernel/pid_max) - 4096)) >"$dir/pids.max" ;;
    esac
    echo $BASHPID >"$dir/cgroup.procs"
  done <<<"$lines"
}

untainted() { [[ $(run kubectl get node local -o 'jsonpath={.metadata.name}{.spec.taints}') == local ]]; }
stopped() { ! init_pid; }

up() {
  if [[ -e $DATA/ready ]] && status &>/dev/null; then echo "already up"; return; fi
  [[ -d /sys/fs/cgroup/memory ]] || die "needs cgroup v1"
  case $DATA in /run/* | /var/lib/* | /var/log/*) die "its directory cannot be under /run, /var/lib or /var/log" ;; esac
  down
  prepare
  rm -rf "$LOGS"
  trap down EXIT # leaves nothing half started
  mkdir -p "$DATA/lib" "$LOGS"
  touch "$DATA/cgroups" # also marks this directory as ours to delete
  cp -r "$HERE/node" "$DATA/node"
  write_credentials
  (
    enter_cgroups
    exec env -i PATH="$PATH" HOME="$DATA" HERE="$HERE" TURNYARD_CLUSTER_DIR="$STATE" \
      setsid -f unshare --net --mount --pid --cgroup --ipc --uts --fork "$DATA/node/init"
  ) </dev/null &>"$LOGS/init.log" 9>&-
  retry 120 run kubectl get serviceaccount default
  import_images "${!STAND_INS[@]}" $OPENSCAD
  run kubectl apply -f "$DATA/node/classes.yaml" >/dev/null
  retry 120 untainted
  retry 120 test -S "/proc/$(init_pid)/root/run/network-policy.sock"
  status
  touch "$DATA/ready"
  trap - EXIT
}

down() {
  local pid dir
  if pid=$(init_pid); then
    kill -KILL "$pid"
    retry 60 stopped
  fi
  [[ -e $DATA/cgroups ]] || return 0
  while read -r dir; do
    [[ ! -d $dir ]] || retry 30 find "$dir" -depth -type d -delete
  done <"$DATA/cgroups"
  rm -rf --one-file-system "$DATA"
}

status() {
  local init name pid code=0
  init=$(init_pid) || { echo down; return 1; }
  while read -r name pid; do
    [[ -e /proc/$init/root/proc/$pid ]] || { echo "$name has exited, see $LOGS/$name.log"; code=1; }
  done <"$DATA/daemons"
  run kubectl get nodes --request-timeout 10s && return $code
}
