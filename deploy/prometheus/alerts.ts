interface Alert {
  /** Without "Turnyard". It is also the heading of its section in docs/monitoring.md. */
  name: string;
  expr: string;
  for: string;
  severity: 'warning' | 'critical';
  summary: string;
  /** The first thing to do. */
  action: string;
}

/** Every replica reports the same budgets. `unit` keeps a budget's two limits apart. */
const eachBudget = (query: (unit: string) => string) =>
  ['usd', 'tokens']
    .map(
      (unit) => `label_replace(max by (namespace, tenant, plan, period) (${query(unit)}), "unit", "${unit}", "", "")`,
    )
    .join('\nor ');

const TO_MIDNIGHT = '86400 - time() % 86400';
const TO_MONTHS_END = `86400 * scalar(days_in_month() - day_of_month()) + ${TO_MIDNIGHT}`;
const atPeriodsEnd = (left: string) =>
  `predict_linear(${left}{period="day"}[1h], ${TO_MIDNIGHT}) or predict_linear(${left}{period="month"}[1d], ${TO_MONTHS_END})`;

const tokens = (type: string, range: string) =>
  `sum by (namespace, tenant, plan, gen_ai_request_model) (increase(turnyard_tokens_total{gen_ai_token_type${type}}${range}))`;
const hitRatio = (range: string) => `${tokens('="cache_read"', range)} / ${tokens('!="output"', range)}`;

const whose = 'tenant {{ $labels.tenant }}{{ with $labels.plan }}, plan {{ . }}{{ end }}';

const alerts: Alert[] = [
  {
    name: 'BudgetBurn',
    // A few busy minutes say little about a whole month, so half must be gone already.
    expr: eachBudget((unit) => {
      const [left, limit] = [`turnyard_budget_left_${unit}`, `turnyard_budget_limit_${unit}`];
      return `(${atPeriodsEnd(left)}) < 0 and ${left} < 0.5 * ${limit}`;
    }),
    for: '15m',
    severity: 'warning',
    summary: `At this pace the budget of ${whose} runs out before the {{ $labels.period }} ends.`,
    action:
      'Find the cause with `turnyard spend --by plan,session`. Stop it, or raise the limit with `turnyard budget set` or in the tenants file.',
  },
  {
    name: 'BudgetNearlySpent',
    expr: eachBudget((unit) => `turnyard_budget_left_${unit} / turnyard_budget_limit_${unit} <= 0.2`),
    for: '1m',
    severity: 'warning',
    summary: `The budget of ${whose} has {{ $value | humanizePercentage }} left for this {{ $labels.period }}.`,
    action:
      'Its agents are being told to wrap up. If they should go on, raise the limit with `turnyard budget set` or in the tenants file.',
  },
  {
    name: 'CacheCollapse',
    expr: `${hitRatio('[15m]')}\n< 0.5 * (${hitRatio('[1d] offset 15m')} > 0.3)\nand ${tokens('!="output"', '[15m]')} > 100000`,
    for: '10m',
    severity: 'warning',
    summary: `The cache hit ratio of ${whose} is {{ $value | humanizePercentage }}, under half of its usual.`,
    action:
      'Find a session with `turnyard spend --by session`, and see where its prefix breaks with `turnyard prompt diff`.',
  },
  {
    name: 'PoolEmpty',
    expr: 'max by (namespace, profile) (turnyard_sandbox_pool_target) > 0\nunless max by (namespace, profile) (turnyard_sandboxes{state="warm"}) > 0',
    for: '10m',
    severity: 'warning',
    summary: 'The profile {{ $labels.profile }} has no warm sandbox, so first commands wait for a cold start.',
    action: 'Run `turnyard status`, and look for pending pods in the sandbox namespace.',
  },
  {
    name: 'PromptsRefused',
    expr: 'sum by (namespace, error_code) (increase(turnyard_prompt_refusals_total[15m])) > 0',
    for: '1m',
    severity: 'warning',
    summary: 'Prompts are being refused with {{ $labels.error_code }}.',
    action: 'For a fault in a plan, run `turnyard doctor` on its file. For a budget, run `turnyard budget show`.',
  },
  {
    name: 'UnpricedTurns',
    expr: 'sum by (namespace, gen_ai_request_model) (increase(turnyard_unpriced_turns_total[1h])) > 0',
    for: '1m',
    severity: 'warning',
    summary: 'The model {{ $labels.gen_ai_request_model }} has no price, so its cost is missing from every total.',
    action: "Give its price in the ledger's prices file.",
  },
  {
    name: 'LedgerDown',
    // The first half names the install if any of its services is still scraped.
    expr: '(count by (namespace) (turnyard_rpc_requests_total) unless on (namespace) turnyard_ledger_up == 1)\nor on () absent(turnyard_ledger_up == 1)',
    for: '2m',
    severity: 'critical',
    summary: 'No ledger is up and reaching its database, so no turn can be rendered or recorded.',
    action: "Read the ledger's log, and check PostgreSQL.",
  },
  {
    name: 'NodeDiskLow',
    expr: 'turnyard_volume_available_bytes / turnyard_volume_size_bytes < 0.15',
    for: '5m',
    severity: 'warning',
    summary: 'The workspace volume at {{ $labels.instance }} has {{ $value | humanizePercentage }} free.',
    action: "Delete finished workspaces with `turnyard workspace delete`, or grow the node's disk.",
  },
];

/** A Prometheus rule file, which is also the `spec` of a PrometheusRule. */
export const ruleFile = {
  groups: [
    {
      name: 'turnyard',
      rules: alerts.map(({ name, severity, summary, action, ...rule }) => ({
        alert: `Turnyard${name}`,
        ...rule,
        labels: { severity },
        annotations: { summary, description: action, runbook_url: `docs/monitoring.md#${name.toLowerCase()}` },
      })),
    },
  ],
};
