import { readFileSync } from 'node:fs';
import { CHART, createNamespace, helm, kubectl } from '@turnyard/cluster';
import { heapFlagsOf, runProcess } from '@turnyard/testing';
import { parseAllDocuments } from 'yaml';

const template = (values, ...args) => helm(['template', 'turnyard', CHART, '-f', '-', ...args], JSON.stringify(values));
const render = async (values, ...args) => parseAllDocuments(await template(values, ...args)).map((each) => each.toJS());
const find = (objects, kind, name) => objects.find((each) => each.kind === kind && each.metadata.name === name);
const variable = (workload, name) =>
  workload.spec.template.spec.containers[0].env.find((each) => each.name === name).value;

test.each(['production', 'traefik', 'teams', 'gke-values', 'eks-values'])(
  'the API server accepts the example %s',
  async (name) => {
    const objects = await render({}, '-f', `helm/examples/${name}.yaml`, '--no-hooks');
    // The sandboxes' namespace does not exist in a dry run.
    const items = objects.filter(({ metadata }) => metadata.namespace !== 'default-turnyard-sandboxes');
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    expect(await kubectl(['create', '--dry-run=server', '-f', '-'], list)).toContain(
      'daemonset.apps/turnyard-workspace-host',
    );
  },
);

test.each(['gke-nodes', 'eks-runtime-class'])('the API server accepts the node set-up %s', async (name) => {
  const manifest = readFileSync(`helm/examples/${name}.yaml`, 'utf8').replace('name: gvisor', 'name: another');
  expect(await kubectl(['create', '--dry-run=server', '-f', '-'], manifest)).toContain('created');
});

test.each([
  [{ ledger: { replica: 3 } }, /replica/],
  [{ ledger: { replicas: 9, autoscaling: { enabled: true } } }, /ledger has replicas: 9.*maxReplicas: 8/],
  [{ sandboxes: { profiles: { big: { memoryMib: 4096 } } } }, /image/],
  [{ sandboxes: { profiles: { default: { memoryMib: '4Gi' } } } }, /memoryMib/],
  [{ sandboxes: { runtimeClassName: '' } }, /runtimeClassName/],
  [{ sandboxes: { namespace: 'default' } }, /must differ from the release's namespace/],
  [{ workspaces: { s3: { url: 'https://s3.example.com/bucket' } } }, /s3.existingSecret/],
  [{ tenants: { a: { limit: {} } } }, /limit/],
  [{ gates: { webhooks: [{ tenant: 'a', url: 'https://example.com', secret: 'in the clear' }] } }, /secret/],
])('wrong values are refused by name: %j', async (values, cause) => {
  await expect(template(values)).rejects.toThrow(cause);
});

test('long releases get names that fit, and share none', async () => {
  const names = [];
  for (const colour of ['blue', 'green']) {
    const release = `agents-platform-production-europe-west4-${colour}`;
    const manifests = await helm(['template', release, CHART, '-n', 'platform-engineering-agents']);
    const objects = parseAllDocuments(manifests).map((each) => each.toJS());
    for (const { kind, metadata } of objects)
      if (['Namespace', 'Service', 'Secret'].includes(kind)) names.push(`${kind} ${metadata.name}`);
  }
  for (const name of names) expect(name).toMatch(/^\w+ [a-z\d-]{1,63}$/);
  expect(new Set(names).size).toBe(names.length);
});

test.each([
  { issuers: null, tenants: null, podAnnotations: null, tls: { hosts: null }, gates: { webhooks: null } },
  { gates: null, tls: null, spend: { prices: null } },
])('a list or map that is left blank is empty: %j', async (values) => {
  const withoutSecrets = async (each) => (await render(each)).filter(({ kind }) => kind !== 'Secret');
  expect(await withoutSecrets(values)).toEqual(await withoutSecrets({}));
});

test("a blank placement of sandboxes does not give the workspace-host the services' own", async () => {
  const objects = await render({ nodeSelector: { pool: 'system' }, sandboxes: { nodeSelector: null } });
  expect(find(objects, 'DaemonSet', 'turnyard-workspace-host').spec.template.spec.nodeSelector).toEqual({});
});

test("a variable in `env` replaces the chart's, and comes after those that it refers to", async () => {
  const env = [
    { name: 'PASSWORD', value: 'mine' },
    { name: 'LEVEL', value: 'debug' },
    { name: 'TURNYARD_LOG_LEVEL', value: '$(LEVEL)' },
    { name: 'TURNYARD_HOST', value: '::' },
  ];
  const objects = await render({ ledger: { env }, console: { env } });
  const envOf = (name) => find(objects, 'Deployment', name).spec.template.spec.containers[0].env;
  for (const all of ['turnyard-ledger', 'turnyard-console'].map(envOf))
    for (const own of env) expect(all.filter(({ name }) => name === own.name)).toEqual([own]);
  expect(
    envOf('turnyard-ledger')
      .map(({ name }) => name)
      .join(),
  ).toMatch(/PASSWORD,TURNYARD_DATABASE_URL,.*,LEVEL,TURNYARD_LOG_LEVEL$/);
});

test("the chart's own certificate is taken as an existing one only once Helm would keep it", async () => {
  const namespace = await createNamespace();
  await kubectl(['create', '-f', '-'], await template({}, '-n', namespace, '-s', 'templates/tls.yaml'));
  const takeOver = () => template({ tls: { existingSecret: 'turnyard-tls' } }, '-n', namespace, '--dry-run=server');
  const { message } = await takeOver().catch((error) => error);
  await kubectl(/First run: kubectl (.*keep)/.exec(message)[1].split(' '));
  expect(await takeOver()).toContain('secretName: "turnyard-tls"');
});

test('the services have the heap with which they are tested and timed', async () => {
  const manifests = await template({});
  for (const name of ['ledger', 'prompt-renderer', 'tool-gateway', 'sandbox-scheduler', 'workspace-host'])
    expect(manifests).toContain(`exec node ${heapFlagsOf(name).join(' ')} /app/dist/${name}.js`);
});

test("placement, pull secrets and the RuntimeClass reach their own pods and no one else's", async () => {
  const tolerations = [{ key: 'sandboxes', operator: 'Exists' }];
  const sandboxes = { nodeSelector: { pool: 'gvisor' }, tolerations, imagePullSecrets: [{ name: 'theirs' }] };
  const objects = await render({
    nodeSelector: { pool: 'system' },
    imagePullSecrets: [{ name: 'ours' }],
    ledger: { nodeSelector: { pool: 'fast' } },
    sandboxes: { ...sandboxes, runtimeClassName: 'runsc' },
  });
  const scheduler = find(objects, 'Deployment', 'turnyard-sandbox-scheduler');
  expect(scheduler.spec.template.spec).toMatchObject({
    nodeSelector: { pool: 'system' },
    tolerations: [],
    imagePullSecrets: [{ name: 'ours' }],
  });
  expect(find(objects, 'Deployment', 'turnyard-ledger').spec.template.spec.nodeSelector).toEqual({ pool: 'fast' });
  expect(find(objects, 'DaemonSet', 'turnyard-workspace-host').spec.template.spec).toMatchObject({
    nodeSelector: { pool: 'gvisor' },
    tolerations,
  });
  expect(JSON.parse(variable(scheduler, 'TURNYARD_POD_OPTIONS'))).toMatchObject(sandboxes);
  expect(variable(scheduler, 'TURNYARD_RUNTIME_CLASS')).toBe('runsc');
});

test('the bucket and its Secret reach the workspace-host under the names of its settings', async () => {
  const s3 = { url: 'https://s3.example.com/bucket', existingSecret: 'bucket' };
  const host = find(await render({ workspaces: { s3 } }), 'DaemonSet', 'turnyard-workspace-host');
  const variables = host.spec.template.spec.containers[0].env.filter(({ name }) => name.includes('_S3_'));
  const { stdout: help } = await runProcess(process.execPath, ['dist/workspace-host.js', '--help']);
  expect(variables.map(({ name }) => name)).toEqual(help.match(/TURNYARD_\w+_S3_\w+/g));
  expect(variables[0].value).toBe(s3.url);
  expect(variables[3].valueFrom.secretKeyRef.name).toBe('bucket');
});

test('a volume of tokenizers is mounted where the renderer is told to look', async () => {
  const tokenizers = { persistentVolumeClaim: { claimName: 'mine' } };
  const renderer = find(await render({ promptRenderer: { tokenizers } }), 'Deployment', 'turnyard-prompt-renderer');
  const { volumes, containers } = renderer.spec.template.spec;
  const mountPath = variable(renderer, 'TURNYARD_TOKENIZER_DIR');
  const { name } = containers[0].volumeMounts.find((each) => each.mountPath === mountPath);
  expect(volumes).toContainEqual({ name, ...tokenizers });
});

test('the dashboards and alert rules ship as they were generated', async () => {
  const objects = await render({ monitoring: { prometheusOperator: true, labels: { release: 'mine' } } });
  const file = (path) => readFileSync(`${CHART}/files/${path}`, 'utf8');
  const dashboards = objects.filter(({ metadata }) => metadata.labels?.grafana_dashboard === '1');
  expect(dashboards.flatMap(({ data }) => Object.values(data))).toEqual(
    ['sandboxes', 'token-cost', 'tools'].map((name) => file(`dashboards/${name}.json`)),
  );
  const rule = find(objects, 'PrometheusRule', 'turnyard');
  expect(rule.spec).toEqual(parseAllDocuments(file('alerts.yaml'))[0].toJS());
  expect(rule.metadata.labels.release).toBe('mine');

  const { selector, endpoints } = find(objects, 'ServiceMonitor', 'turnyard').spec;
  const scraped = objects.filter(
    ({ kind, spec }) => kind === 'Service' && spec.ports.some(({ name }) => name === endpoints[0].port),
  );
  expect(scraped).toHaveLength(5);
  for (const { metadata } of scraped) expect(metadata.labels).toMatchObject(selector.matchLabels);
});
