// How every driver starts the daemon inside a sandbox.
import { SANDBOX_WORKSPACE } from '@turnyard/confine';
import type { NewSandbox } from './driver';

/** The launcher's exit code when the daemon has died under it. */
export const DAEMON_DIED = 70;

/** These would change the daemon as well as the commands that they are meant for. It hands them on. */
const HIDDEN = ['NODE_OPTIONS', 'LD_PRELOAD'];

// dash spells the process limit -p. As process 1, the shell stays to reap orphans, which Node cannot do.
const SCRIPT = `
ulimit -u "$TURNYARD_PROCESSES" 2>/dev/null || ulimit -p "$TURNYARD_PROCESSES" || exit
ulimit -c 0
${HIDDEN.map((name) => `export TURNYARD_HID_${name}="$${name}"; unset ${name}`).join('\n')}
[ $$ = 1 ] || exec "$@"
trap 'exit 143' TERM
"$@" & wait $!
exit ${DAEMON_DIED}`;

/** They keep an idle daemon small, and its threads few. */
const NODE_FLAGS = ['--max-semi-space-size=1', '--v8-pool-size=1', '--disable-optimizing-compilers', '--no-sparkplug'];

/** `runtime` is the command that runs Node, under a name that `pkill node` does not match. */
export const launchCommand = (runtime: string[], daemonFile: string): string[] => [
  '/bin/sh',
  '-c',
  SCRIPT,
  'turnyard',
  ...runtime,
  ...NODE_FLAGS,
  daemonFile,
];

export const launchEnvironment = ({ id, profile }: NewSandbox, publicKey: string): Record<string, string> => ({
  HOME: '/home',
  LANG: 'C.UTF-8',
  // Or a program that is ended takes all that it has printed with it.
  PYTHONUNBUFFERED: '1',
  ...profile.env,
  TURNYARD_SANDBOX: id,
  TURNYARD_PUBLIC_KEY: publicKey,
  TURNYARD_PROCESSES: String(profile.processes),
  TURNYARD_WORKSPACE: SANDBOX_WORKSPACE,
});
