import {
  AuthorizationV1Api,
  CoreV1Api,
  NodeV1Api,
  StorageV1Api,
  VersionApi,
  type KubeConfig,
} from '@kubernetes/client-node';
import { check, reasonOf, type Finding } from './finding';

const OLDEST_MINOR = 29;

/** What the chart makes outside the release's own namespace, by API group. */
const CREATED = {
  '': ['namespaces', 'persistentvolumes', 'persistentvolumeclaims', 'resourcequotas'],
  'networking.k8s.io': ['networkpolicies'],
  'rbac.authorization.k8s.io': ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'],
};

export const checkVersion = (config: KubeConfig): Promise<Finding> =>
  check('Kubernetes', `Point KUBECONFIG at a cluster of version 1.${OLDEST_MINOR} or later.`, async () => {
    const server = config.getCurrentCluster()?.server;
    const { gitVersion, minor } = await config
      .makeApiClient(VersionApi)
      .getCode()
      .catch((error: unknown) => {
        throw new Error(`${server}: ${reasonOf(error)}`);
      });
    if (parseInt(minor) < OLDEST_MINOR) throw new Error(`${gitVersion} is too old`);
    return `${gitVersion} at ${server}`;
  });

export const checkRights = (config: KubeConfig): Promise<Finding> =>
  check('rights', 'Run this, and the install, as an administrator of the cluster.', async () => {
    const api = config.makeApiClient(AuthorizationV1Api);
    const denied: string[] = [];
    for (const [group, resources] of Object.entries(CREATED)) {
      for (const resource of resources) {
        const spec = { resourceAttributes: { verb: 'create', group, resource } };
        if (!(await api.createSelfSubjectAccessReview({ body: { spec } })).status?.allowed) denied.push(resource);
      }
    }
    if (denied.length > 0) throw new Error(`you may not create ${denied.join(', ')}`);
    return 'you may create what the chart needs';
  });

export const checkRuntimeClass = (config: KubeConfig, name: string): Promise<Finding> =>
  check(
    'RuntimeClass',
    'Install gVisor on the nodes and add a RuntimeClass for it, or name yours with --runtime-class.',
    async () => {
      const { items } = await config.makeApiClient(NodeV1Api).listRuntimeClass();
      const found = items.find(({ metadata }) => metadata?.name === name);
      const names = items.map(({ metadata }) => metadata?.name).join(', ') || 'none';
      if (!found) throw new Error(`there is no "${name}"; the cluster has: ${names}`);
      const { nodeSelector, tolerations } = found.scheduling ?? {};
      const placement = JSON.stringify({ nodeSelector, tolerations });
      // The workspace-host does not run under the class, so it gets none of this by itself.
      return `"${name}" has the handler ${found.handler}${found.scheduling ? `; give the chart's sandboxes the values ${placement}` : ''}`;
    },
  );

export const checkStorageClass = (config: KubeConfig): Promise<Finding> =>
  check(
    'StorageClass',
    'Only the bundled PostgreSQL needs one. Mark a class as the default, or set postgresql.storageClassName or postgresql.existingSecret.',
    async () => {
      const { items } = await config.makeApiClient(StorageV1Api).listStorageClass();
      const found = items.find(
        ({ metadata }) => metadata?.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true',
      );
      if (!found) throw new Error('there is no default class');
      return `"${found.metadata?.name}" is the default`;
    },
  );

export const checkHostPath = (config: KubeConfig): Promise<Finding> =>
  check('workspace volume', 'Set workspaces.volume to a source that the cluster admits, such as `local`.', async () => {
    const spec = {
      accessModes: ['ReadWriteMany'],
      capacity: { storage: '1Gi' },
      hostPath: { path: '/var/lib/turnyard' },
    };
    const body = { metadata: { generateName: 'turnyard-doctor-' }, spec };
    await config.makeApiClient(CoreV1Api).createPersistentVolume({ body, dryRun: 'All' });
    return 'a hostPath PersistentVolume is admitted';
  });
