image:
  # Built from deploy/Dockerfile.
  repository: turnyard
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent

# For Turnyard's own pods, as [{name: ...}]. Sandboxes have their own, below.
imagePullSecrets: []
# Where Turnyard's own pods run, unless a component has its own. The workspace-host follows `sandboxes`.
nodeSelector: {}
tolerations: []
podAnnotations: {}

clusterDomain: cluster.local
logLevel: info

# A Secret to use in place of the generated one, with the keys admin-key and service-secret (32 characters or more),
# metrics-token (16 or more) and, for the bundled servers, postgresql-password and redis-password (letters and digits).
# Set it if your tool renders charts without a cluster, as Argo CD does: each render would make new secrets.
existingSecret: ''

# All traffic is encrypted.
tls:
  # A Secret with tls.crt, tls.key and ca.crt, such as cert-manager makes, in place of the chart's own certificate.
  # docs/tls.md lists the names that it must have. As with existingSecret, Argo CD needs this.
  existingSecret: ''
  # Further names and IP addresses for the chart's own certificate, such as a load balancer's.
  hosts: []
  # Further authorities to trust, as PEM: those of your PostgreSQL, Redis, S3, git, mail, calendar or OIDC servers.
  trust: ''

# Tenants by name, each with its limits, profiles, remotes, keys, serviceAccounts, oidc, budgets and policy.
# examples/teams.yaml shows them all, with `issuers` and `gates`.
tenants: {}
# OIDC providers, as [{url, audience, jwksUrl}].
issuers: []
# Where approved actions go. Each `password` and `secret` is the {name, key} of a Secret, which only the gateway gets.
gates:
  gitRemotes: []
  mailServers: []
  calendars: []
  webhooks: []

shutdown:
  # How long a pod that is being replaced goes on taking calls. It must outlast the cache of the cluster's DNS.
  drainSeconds: 35
  # How long its running calls then get to end. It must outlast the longest command.
  graceSeconds: 3660

# The one address of the install: gRPC, /mcp and the console, on the same port.
service:
  type: ClusterIP
  port: 7410
  annotations: {}

# The controller must speak HTTP/2 over TLS to the Service, and let a stream stay silent for as long as a command.
ingress:
  enabled: false
  className: ''
  # Empty takes every host.
  host: ''
  annotations: {}
  # Default: the install's own certificate.
  tlsSecretName: ''

# Each of the next seven also takes nodeSelector and tolerations. `env` is a list of further environment variables,
# which replace the chart's of the same name. With autoscaling, `replicas` is the least number.
ledger:
  replicas: 2
  resources: &turnResources
    requests: { cpu: 100m, memory: 320Mi }
    limits: { memory: 1Gi }
  autoscaling: &autoscaling
    enabled: false
    maxReplicas: 8
    # Percent of the CPU request.
    targetCpu: 80
  env: []
promptRenderer:
  replicas: 2
  resources: *turnResources
  autoscaling: *autoscaling
  env: []
  # A volume of tokenizer.json files (docs/context.md), such as {persistentVolumeClaim: {claimName: ...}}.
  tokenizers: {}
toolGateway:
  replicas: 2
  resources: &resources
    requests: { cpu: 100m, memory: 192Mi }
    limits: { memory: 1Gi }
  autoscaling: *autoscaling
  env: []
sandboxScheduler:
  replicas: 2
  resources: *resources
  autoscaling: *autoscaling
  env: []
console:
  replicas: 2
  resources: *resources
  autoscaling: *autoscaling
  env: []
proxy:
  image: haproxy:3.0
  replicas: 2
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 512Mi }
  autoscaling: *autoscaling
# The way out for sandboxes. It is installed only if a profile has `egress`.
egress:
  image: ubuntu/squid:6.6-24.04_beta
  replicas: 2
  resources: *resources
  autoscaling: *autoscaling
  env: []

workspaceHost:
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }
  env: []

workspaces:
  # The source of the PersistentVolume that holds workspaces. It must give each node a directory of its own, on a file
  # system that lets programs run. Default: the hostPath /var/lib/turnyard/NAMESPACE/RELEASE.
  volume: {}
  # An init container, as root with only CAP_CHOWN, gives that directory to user 1000. If your nodes' set-up does that,
  # turn this off, and every pod of the chart passes Pod Security `restricted`.
  chown: true
  # Checkpoints go to PostgreSQL, unless this names a bucket. The choice cannot be changed once workspaces exist.
  s3:
    # https://HOST/BUCKET/PREFIX or https://BUCKET.HOST/PREFIX
    url: ''
    region: us-east-1
    # A Secret with the keys access-key-id and secret-access-key.
    existingSecret: ''

sandboxes:
  # The chart makes and deletes this namespace. Default: NAMESPACE-RELEASE-sandboxes, or NAMESPACE-sandboxes if the
  # two names are the same. Over 63 characters, it is cut and ends in a hash.
  namespace: ''
  runtimeClassName: gvisor
  # Secrets in the sandboxes' namespace, for their images and for Turnyard's, which brings the daemon.
  imagePullSecrets: []
  # The nodes that have gVisor. Each gets a workspace-host and a warm pool.
  nodeSelector: {}
  tolerations: []
  priorityClassName: ''
  # The `hard` of the namespace's ResourceQuota.
  quota:
    pods: 200
  # A workspace names its profile, or gets `default`. Only `image` is required.
  profiles:
    default:
      image: node:26-trixie
      cpu: 1
      cpuRequest: 0.05
      memoryMib: 1024
      processes: 256
      diskMib: 2048
      idleSeconds: 600
      lifetimeSeconds: 86400
      # Spare pods on each node.
      warm: 2
      env: {}

# Naming an existing Secret, whose key holds a URL, leaves the bundled server out.
postgresql:
  existingSecret: { name: '', key: url }
  image: postgres:17-trixie
  # Unless workspaces.s3 is set, it holds a copy of every workspace and a week of their changes.
  storage: 20Gi
  # Default: the cluster's default class.
  storageClassName: ''
  resources:
    requests: { cpu: 100m, memory: 256Mi }
redis:
  existingSecret: { name: '', key: url }
  image: redis:8.0
  resources:
    requests: { cpu: 50m, memory: 64Mi }

spend:
  # Prices that replace or add to the built-in ones.
  prices: []
  # Days after which stored prompts and usage records are deleted. 0 keeps them.
  promptRetentionDays: 0
  usageRetentionDays: 0

monitoring:
  # ConfigMaps that Grafana's sidecar picks up.
  dashboards: true
  # A ServiceMonitor and a PrometheusRule. They need the Prometheus Operator.
  prometheusOperator: false
  # Labels by which your Prometheus selects those two.
  labels: {}
