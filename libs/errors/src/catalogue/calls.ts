import type { Entry } from '../entry';

export const calls = {
  UNKNOWN_TOOL: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'There is no tool of that name, or the session does not have it.',
    hint: 'Call one of the tools that the message lists.',
  },
  CALL_ID_REUSED: {
    status: 'ALREADY_EXISTS',
    retryable: true,
    when: 'The call id was used before with another tool, workspace or arguments. Nothing ran.',
    hint: 'Send the call with a new id.',
  },
  OUTCOME_UNKNOWN: {
    status: 'UNKNOWN',
    retryable: true,
    when: 'A changing call started, and a service was lost before its result was recorded. That call id never runs again.',
    hint: 'Check whether the call had its effect, and only if it did not, make it again as a new call.',
  },
  OUTPUT_NOT_FOUND: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'The workspace has no kept output at that output:// path, or no longer.',
    hint: 'Copy the path from the result that was cut, or run the command again with its output sent to a file.',
  },
  COMMAND_FAILED: {
    status: 'ABORTED',
    retryable: true,
    when: 'The command exited with a status other than 0.',
    hint: 'Mend what the output shows, then run the command again.',
  },
  COMMAND_NOT_FOUND: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'The shell found no such program (exit 127).',
    hint: 'Correct the name or use a program that is installed. "command -v NAME" checks one; a script here needs "./".',
  },
  COMMAND_NOT_EXECUTABLE: {
    status: 'FAILED_PRECONDITION',
    retryable: true,
    when: 'The program was found but cannot be run (exit 126).',
    hint: 'Run "chmod +x FILE" first, or run it through its interpreter, as in "sh FILE".',
  },
  COMMAND_KILLED: {
    status: 'ABORTED',
    retryable: true,
    when: 'A signal ended the command.',
    hint: 'Mend the crash, or the kill that reached the shell. If it ran out of memory, run it on less at a time.',
  },
  COMMAND_TIMED_OUT: {
    status: 'DEADLINE_EXCEEDED',
    retryable: true,
    when: 'The command ran past timeout_seconds, and all its processes were ended.',
    hint: 'Give a larger timeout_seconds, or start it in the background: "COMMAND > /tmp/log 2>&1 &", and later run "tail /tmp/log".',
  },
  NO_NETWORK: {
    status: 'FAILED_PRECONDITION',
    retryable: false,
    when: 'The command failed, and its last lines show that it tried to reach the network.',
    hint: 'The sandbox has no network, and no retry or mirror will work. Use what is installed or in the workspace.',
  },
  OUT_OF_SPACE: {
    status: 'RESOURCE_EXHAUSTED',
    retryable: true,
    when: 'The command failed, and its last lines show that a file system is full.',
    hint: 'Delete files that you no longer need ("df -h . /tmp" shows which is full), then run the command again.',
  },
} satisfies Record<string, Entry>;
