# Generated from deploy/prometheus by `npm run generate`.
groups:
  - name: turnyard
    rules:
      - alert: TurnyardBudgetBurn
        expr: |-
          label_replace(max by (namespace, tenant, plan, period) ((predict_linear(turnyard_budget_left_usd{period="day"}[1h], 86400 - time() % 86400) or predict_linear(turnyard_budget_left_usd{period="month"}[1d], 86400 * scalar(days_in_month() - day_of_month()) + 86400 - time() % 86400)) < 0 and turnyard_budget_left_usd < 0.5 * turnyard_budget_limit_usd), "unit", "usd", "", "")
          or label_replace(max by (namespace, tenant, plan, period) ((predict_linear(turnyard_budget_left_tokens{period="day"}[1h], 86400 - time() % 86400) or predict_linear(turnyard_budget_left_tokens{period="month"}[1d], 86400 * scalar(days_in_month() - day_of_month()) + 86400 - time() % 86400)) < 0 and turnyard_budget_left_tokens < 0.5 * turnyard_budget_limit_tokens), "unit", "tokens", "", "")
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: At this pace the budget of tenant {{ $labels.tenant }}{{ with $labels.plan }}, plan {{ . }}{{ end }} runs out before the {{ $labels.period }} ends.
          description: Find the cause with `turnyard spend --by plan,session`. Stop it, or raise the limit with `turnyard budget set` or in the tenants file.
          runbook_url: docs/monitoring.md#budgetburn
      - alert: TurnyardBudgetNearlySpent
        expr: |-
          label_replace(max by (namespace, tenant, plan, period) (turnyard_budget_left_usd / turnyard_budget_limit_usd <= 0.2), "unit", "usd", "", "")
          or label_replace(max by (namespace, tenant, plan, period) (turnyard_budget_left_tokens / turnyard_budget_limit_tokens <= 0.2), "unit", "tokens", "", "")
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The budget of tenant {{ $labels.tenant }}{{ with $labels.plan }}, plan {{ . }}{{ end }} has {{ $value | humanizePercentage }} left for this {{ $labels.period }}.
          description: Its agents are being told to wrap up. If they should go on, raise the limit with `turnyard budget set` or in the tenants file.
          runbook_url: docs/monitoring.md#budgetnearlyspent
      - alert: TurnyardCacheCollapse
        expr: |-
          sum by (namespace, tenant, plan, gen_ai_request_model) (increase(turnyard_tokens_total{gen_ai_token_type="cache_read"}[15m])) / sum by (namespace, tenant, plan, gen_ai_request_model) (increase(turnyard_tokens_total{gen_ai_token_type!="output"}[15m]))
          < 0.5 * (sum by (namespace, tenant, plan, gen_ai_request_model) (increase(turnyard_tokens_total{gen_ai_token_type="cache_read"}[1d] offset 15m)) / sum by (namespace, tenant, plan, gen_ai_request_model) (increase(turnyard_tokens_total{gen_ai_token_type!="output"}[1d] offset 15m)) > 0.3)
          and sum by (namespace, tenant, plan, gen_ai_request_model) (increase(turnyard_tokens_total{gen_ai_token_type!="output"}[15m])) > 100000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The cache hit ratio of tenant {{ $labels.tenant }}{{ with $labels.plan }}, plan {{ . }}{{ end }} is {{ $value | humanizePercentage }}, under half of its usual.
          description: Find a session with `turnyard spend --by session`, and see where its prefix breaks with `turnyard prompt diff`.
          runbook_url: docs/monitoring.md#cachecollapse
      - alert: TurnyardPoolEmpty
        expr: |-
          max by (namespace, profile) (turnyard_sandbox_pool_target) > 0
          unless max by (namespace, profile) (turnyard_sandboxes{state="warm"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The profile {{ $labels.profile }} has no warm sandbox, so first commands wait for a cold start.
          description: Run `turnyard status`, and look for pending pods in the sandbox namespace.
          runbook_url: docs/monitoring.md#poolempty
      - alert: TurnyardPromptsRefused
        expr: sum by (namespace, error_code) (increase(turnyard_prompt_refusals_total[15m])) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Prompts are being refused with {{ $labels.error_code }}.
          description: For a fault in a plan, run `turnyard doctor` on its file. For a budget, run `turnyard budget show`.
          runbook_url: docs/monitoring.md#promptsrefused
      - alert: TurnyardUnpricedTurns
        expr: sum by (namespace, gen_ai_request_model) (increase(turnyard_unpriced_turns_total[1h])) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The model {{ $labels.gen_ai_request_model }} has no price, so its cost is missing from every total.
          description: Give its price in the ledger's prices file.
          runbook_url: docs/monitoring.md#unpricedturns
      - alert: TurnyardLedgerDown
        expr: |-
          (count by (namespace) (turnyard_rpc_requests_total) unless on (namespace) turnyard_ledger_up == 1)
          or on () absent(turnyard_ledger_up == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No ledger is up and reaching its database, so no turn can be rendered or recorded.
          description: Read the ledger's log, and check PostgreSQL.
          runbook_url: docs/monitoring.md#ledgerdown
      - alert: TurnyardNodeDiskLow
        expr: turnyard_volume_available_bytes / turnyard_volume_size_bytes < 0.15
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The workspace volume at {{ $labels.instance }} has {{ $value | humanizePercentage }} free.
          description: Delete finished workspaces with `turnyard workspace delete`, or grow the node's disk.
          runbook_url: docs/monitoring.md#nodedisklow
