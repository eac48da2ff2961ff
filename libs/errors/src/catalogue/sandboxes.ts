import type { Entry } from '../entry';

export const sandboxes = {
  SANDBOX_LOST: {
    status: 'ABORTED',
    retryable: true,
    when: 'The sandbox died: it ran out of memory, a command killed it, or its pod was deleted.',
    hint: "Ending a sandbox changes none of the workspace's files, and the next command gets a new sandbox. Start background processes again, and avoid the cause that the message names.",
  },
  PROCESS_LIMIT_REACHED: {
    status: 'RESOURCE_EXHAUSTED',
    retryable: true,
    when: 'A command filled the sandbox with as many processes as its profile allows.',
    hint: 'Start fewer processes at once, such as with make -j4 or xargs -P4, and look for a loop that starts them without end.',
  },
  SANDBOX_UNAVAILABLE: {
    status: 'FAILED_PRECONDITION',
    retryable: false,
    when: 'This machine cannot isolate a command: bubblewrap or Podman is missing or blocked, or cannot enforce a limit.',
    hint: 'No command can run until a person mends the machine. The file tools still work.',
  },
  SANDBOX_START_FAILED: {
    status: 'FAILED_PRECONDITION',
    retryable: false,
    when: 'A sandbox did not start: its image is bad, or its pod is refused or cannot be scheduled.',
    hint: 'No command can run until the operator mends the cause, which `turnyard status` shows too. The file tools still work.',
  },
  SANDBOX_NOT_ISOLATED: {
    status: 'FAILED_PRECONDITION',
    retryable: false,
    when: 'A new pod does not run under gVisor, or can reach the network.',
    hint: 'No command can run until the operator mends the cluster: `turnyard doctor --cluster` names what it lacks. The file tools still work.',
  },
  NO_SANDBOX_CAPACITY: {
    status: 'RESOURCE_EXHAUSTED',
    retryable: true,
    when: 'No sandbox came free while the command waited its turn.',
    hint: 'The command did not run. Send it again in a minute, or reset a workspace that no longer needs its sandbox.',
  },
  EGRESS_REFUSED: {
    status: 'PERMISSION_DENIED',
    retryable: false,
    when: "A command asked the proxy for a host that its sandbox's profile does not allow.",
    hint: 'Do not retry that host or look for a way round: only the operator can allow it. "echo $EGRESS_HOSTS" lists those that you may use. If the command did not need it, mend what the output shows.',
  },
  EGRESS_FAILED: {
    status: 'UNAVAILABLE',
    retryable: true,
    when: 'The proxy could not connect a sandbox to a host, or could not record the connection.',
    hint: 'Try again in a minute. If that fails too, the operator must look at the host or the proxy.',
  },
  SANDBOX_NOT_FOUND: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'No sandbox has that id.',
    hint: 'Take an id from `turnyard sandbox list`.',
  },
  PROFILE_NOT_FOUND: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'No sandbox profile has that name.',
    hint: 'Make the workspace with one of the profiles that the message names, or ask the operator to add this one.',
  },
} satisfies Record<string, Entry>;
