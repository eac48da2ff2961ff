# The release that the cluster specs share. It lies over the examples traefik, teams and spur-gear.
ledger: &two { replicas: 2 }
toolGateway: *two
sandboxScheduler: *two
shutdown: { drainSeconds: 6 }
# With no host, the controller's bare address reaches it.
ingress: { host: '', tlsSecretName: '' }
tenants:
  payments: { limits: { sandboxes: 1 } }
  research: { oidc: [] }
# No test sends a mail or pushes, and these two would reach outside the cluster by themselves.
issuers: []
gates:
  webhooks: [{ tenant: payments, url: 'http://webhook:8080', secret: { name: team-credentials, key: webhook-secret } }]

sandboxes:
  profiles:
    default: &contract
      image: node:26-trixie
      # Ten times what the services ask for, so that commands do not crawl while another install starts.
      cpuRequest: 0.1
      memoryMib: 256
      processes: 64
      warm: 2
      env: { GREETING: '$(HOME) $$', NODE_OPTIONS: --require /missing, TYPED: $(TURNYARD_SECRET) }
    musl: { <<: *contract, image: 'alpine:3', warm: 0 }
    brief: { <<: *contract, idleSeconds: 1, warm: 0 }
    mortal: { <<: *contract, lifetimeSeconds: 15, warm: 0 }
    missing: { image: 'localhost/no-such-image:1' }
    huge: { image: 'alpine:3', memoryMib: 100000000 }
    openscad: { cpuRequest: 0.01, warm: 0 }
    packages:
      image: &python python:3.13-trixie
      cpuRequest: 0.01
      egress:
        # The test's registry has an address in one of these, whatever the cluster.
        addresses: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10]
        registries:
          npm: http://registry.test-egress.svc.cluster.local:8080/npm/
          pip: http://registry.test-egress.svc.cluster.local:8080/pip/
    names-only:
      image: *python
      cpuRequest: 0.01
      egress: { hosts: ['other.test-egress.svc.cluster.local:8080'] }
