import type { Entry } from '../entry';

export const spend = {
  BUDGET_EXCEEDED: {
    status: 'RESOURCE_EXHAUSTED',
    retryable: false,
    when: "A turn's worst case does not fit in what a budget has left. It is retryable if only unreported turns are in the way.",
    hint: 'Stop here. An admin can raise the limit with `turnyard budget set`, or the operator in the tenants file; a lower output limit also makes the worst case smaller.',
  },
  BUDGET_NOT_FOUND: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'There is no such budget.',
    hint: '`turnyard budget show` lists the budgets, each with its period.',
  },
  RESERVATION_NOT_FOUND: {
    status: 'NOT_FOUND',
    retryable: true,
    when: 'The turn holds no reservation: it is settled, or was never rendered.',
    hint: '`turnyard budget show` lists the unreported turns.',
  },
  MODEL_UNPRICED: {
    status: 'FAILED_PRECONDITION',
    retryable: true,
    when: 'A money budget, or a question about price, meets a model whose price is not known.',
    hint: "Check the model's name, give its price in the ledger's TURNYARD_PRICES_FILE, or budget in tokens.",
  },
  USAGE_MISSING: {
    status: 'INVALID_ARGUMENT',
    retryable: true,
    when: 'The reply holds no usage in a known format.',
    hint: 'Send the whole reply or all of its events. An OpenAI chat stream has usage only with stream_options.include_usage.',
  },
  USAGE_CONFLICT: {
    status: 'ALREADY_EXISTS',
    retryable: true,
    when: 'The turn or request is already recorded with other counts.',
    hint: 'If this is another request, record it outside any turn, with a request_id of its own.',
  },
} satisfies Record<string, Entry>;
