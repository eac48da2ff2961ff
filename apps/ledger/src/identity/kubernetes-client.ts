// A lazy import of the library itself would have every one of its API classes bundled, and loaded by the scheduler too.
export { AuthenticationV1Api, KubeConfig } from '@kubernetes/client-node';
