import { TurnyardError } from '@turnyard/errors';
import { redisUrlSetting } from '@turnyard/jobs';
import { z } from 'zod';
import { demands, profilesSchema } from './profiles';

const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text.trim());
  } catch (error) {
    context.addIssue((error as Error).message);
    return z.NEVER;
  }
});

const podOptionsSchema = z.strictObject({
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
  imagePullSecrets: z.array(z.object({ name: z.string() })).optional(),
  nodeSelector: z.record(z.string(), z.string()).optional(),
  tolerations: z.array(z.looseObject({})).optional(),
  priorityClassName: z.string().optional(),
});

export const schedulerSettings = {
  driver: z.enum(['kubernetes', 'bubblewrap', 'podman']).default('bubblewrap').describe('What runs sandboxes.'),
  profiles: json
    .pipe(profilesSchema)
    .prefault('{"default":{}}')
    .describe('The sandbox profiles by name, as JSON (docs/sandboxes.md).'),
  redisUrl: redisUrlSetting,
  node: z.string().optional().describe('bubblewrap, podman: the node that this machine is to its workspace-host.'),
  volume: z.string().optional().describe("bubblewrap, podman: that workspace-host's volume."),
  unenforced: z
    .string()
    .transform((text) => text.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(z.enum(demands)))
    .prefault('')
    .describe('bubblewrap, podman: the settings of profiles to go without, such as "memoryMib,cpu".'),
  egressHost: z.string().optional().describe("kubernetes: the name of the egress proxy's Service."),
  sandboxNamespace: z.string().optional().describe('kubernetes: the namespace of the sandbox pods.'),
  volumeClaim: z.string().optional().describe("kubernetes: that namespace's claim for the workspace-hosts' volume."),
  daemonImage: z.string().optional().describe('kubernetes: the image that brings the daemon into each pod.'),
  runtimeClass: z.string().default('gvisor').describe('kubernetes: the RuntimeClass that runs gVisor.'),
  probeAddress: z
    .string()
    .regex(/^.+:\d+$/)
    .optional()
    .describe("kubernetes: this pod's IP and HTTP port, which a sandbox must fail to reach before it is used."),
  podOptions: json
    .pipe(podOptionsSchema)
    .prefault('{}')
    .describe('kubernetes: imagePullPolicy, imagePullSecrets, nodeSelector, tolerations, priorityClassName, as JSON.'),
};

export type SchedulerSettings = z.output<z.ZodObject<typeof schedulerSettings>>;

/** The settings, once those that their driver cannot do without are known to be there. */
export function withRequired<Key extends keyof SchedulerSettings>(settings: SchedulerSettings, ...keys: Key[]) {
  const missing = keys.filter((key) => !settings[key]).map((key) => `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`);
  if (missing.length > 0)
    throw new TurnyardError('INVALID_SETTING', `The ${settings.driver} driver needs ${missing.join(', ')}.`);
  return settings as SchedulerSettings & Required<Pick<SchedulerSettings, Key>>;
}
