import type { Entry } from '../entry';

export const prompts = {
  INVALID_PLAN: {
    status: 'INVALID_ARGUMENT',
    retryable: true,
    when: 'A plan cannot be read, or breaks its schema.',
    hint: 'Mend the lines that the message names. `turnyard doctor PLAN_FILE` checks a plan without running it.',
  },
  PROMPT_REFUSED: {
    status: 'FAILED_PRECONDITION',
    retryable: true,
    when: 'A slot is unknown or empty, required reading is missing, or what must be in the prompt is over the cap.',
    hint: 'Mend what the message names and start a new session. `turnyard doctor PLAN_FILE` checks every stage.',
  },
  RESULTS_MISSING: {
    status: 'FAILED_PRECONDITION',
    retryable: true,
    when: 'A tool call of the last reply has no result yet.',
    hint: 'Run the calls that the message names, or add their results, and render again.',
  },
  NOTHING_TO_ANSWER: {
    status: 'FAILED_PRECONDITION',
    retryable: true,
    when: "The conversation is empty, or ends with the model's own reply.",
    hint: 'Add a user message and render again.',
  },
  INVALID_REPLY: {
    status: 'INVALID_ARGUMENT',
    retryable: true,
    when: "A reply is not in the format of the session's provider, is not whole, or reports a failure.",
    hint: "Send the provider's whole reply as it came, or all the events of its stream as one array.",
  },
} satisfies Record<string, Entry>;
