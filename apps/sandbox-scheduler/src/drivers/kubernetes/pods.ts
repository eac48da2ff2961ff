import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiException,
  CoreV1Api,
  KubeConfig,
  makeInformer,
  PatchStrategy,
  setHeaderOptions,
  type V1Pod,
} from '@kubernetes/client-node';
import type { Runtime } from '@turnyard/service';
import { SANDBOX_LABEL } from './pod';

const REWATCH_MS = 1000;

export const hasStatus = (error: unknown, ...codes: number[]): error is ApiException<string> =>
  error instanceof ApiException && codes.includes(error.code);

function unlessGone(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

/** The sandbox pods of one namespace: the API, and a watched copy that costs it nothing to read. */
export function createPods({ log }: Runtime, namespace: string) {
  const config = new KubeConfig();
  config.loadFromDefault();
  const api = config.makeApiClient(CoreV1Api);
  const informer = makeInformer<V1Pod>(
    config,
    `/api/v1/namespaces/${namespace}/pods`,
    () => api.listNamespacedPod({ namespace, labelSelector: SANDBOX_LABEL }),
    SANDBOX_LABEL,
  );
  let isWatching = false;
  // An informer stops at any error.
  informer.on('error', (err?: Error) => {
    if (!isWatching) return;
    log.warn({ err }, 'the watch on pods broke');
    setTimeout(() => isWatching && void informer.start(), REWATCH_MS).unref();
  });

  return {
    create: (body: V1Pod) => api.createNamespacedPod({ namespace, body }),
    read: (name: string): Promise<V1Pod | undefined> => api.readNamespacedPod({ namespace, name }).catch(unlessGone),
    delete: (name: string): Promise<V1Pod | undefined> =>
      api.deleteNamespacedPod({ namespace, name }).catch(unlessGone),
    patch: (name: string, body: V1Pod) =>
      api
        .patchNamespacedPod({ namespace, name, body }, setHeaderOptions('Content-Type', PatchStrategy.MergePatch))
        .catch(unlessGone),
    warningsOf: async (name: string) =>
      (await api.listNamespacedEvent({ namespace, fieldSelector: `involvedObject.name=${name},type=Warning` })).items,
    cordonedNodes: async () => (await api.listNode({ fieldSelector: 'spec.unschedulable=true' })).items,
    watched: (name: string) => informer.get(name, namespace),
    allWatched: () => informer.list(),
    async watch(onChange: (pod: V1Pod, isGone: boolean) => void): Promise<void> {
      informer.on('update', (pod) => onChange(pod, false));
      informer.on('delete', (pod) => onChange(pod, true));
      isWatching = true;
      await informer.start();
    },
    async stop(): Promise<void> {
      isWatching = false;
      await informer.stop();
    },
  };
}

export type Pods = ReturnType<typeof createPods>;

const POLL_MS = 25;
const REREAD_MS = 2000;

/** A pod again and again until it is gone: as watched, and now and then from the API, in case the watch lags. */
export async function* follow(pods: Pods, name: string, signal: AbortSignal): AsyncIterable<V1Pod> {
  let readMs = Date.now();
  for (;;) {
    const watched = Date.now() - readMs < REREAD_MS ? pods.watched(name) : undefined;
    if (!watched) readMs = Date.now();
    const pod = watched ?? (await pods.read(name));
    if (!pod) return;
    yield pod;
    await sleep(watched ? POLL_MS : 4 * POLL_MS, undefined, { signal });
  }
}
