{{/* Each service's own settings. */}}

{{/* Kubernetes would put the pod's own variables, secrets among them, in place of a $(NAME) in a value. */}}
{{- define "turnyard.literalJson" -}}
{{ toJson . | replace "$" "$$" | quote }}
{{- end }}

{{- define "turnyard.env.ledger" -}}
{{ include "turnyard.secretEnv" (list . "TURNYARD_ADMIN_KEY" "admin-key") }}
{{- if .Values.postgresql.existingSecret.name }}
- { name: TURNYARD_DATABASE_URL, valueFrom: { secretKeyRef: {{ toJson .Values.postgresql.existingSecret }} } }
{{- else }}
{{ include "turnyard.secretEnv" (list . "PASSWORD" "postgresql-password") }}
- name: TURNYARD_DATABASE_URL
  value: postgres://turnyard:$(PASSWORD)@{{ include "turnyard.hostname" (list . "postgresql") }}/turnyard?sslmode=verify-full
{{- end }}
- { name: TURNYARD_TENANTS_FILE, value: /etc/turnyard/tenants.json }
{{- if .Values.spend.prices }}
- { name: TURNYARD_PRICES_FILE, value: /etc/turnyard/prices.json }
{{- end }}
{{- with .Values.spend.promptRetentionDays }}
- { name: TURNYARD_PROMPT_RETENTION_DAYS, value: "{{ int . }}" }
{{- end }}
{{- with .Values.spend.usageRetentionDays }}
- { name: TURNYARD_USAGE_RETENTION_DAYS, value: "{{ int . }}" }
{{- end }}
{{- end }}

{{- define "turnyard.env.prompt-renderer" -}}
- { name: TURNYARD_GATEWAY_ADDRESS, value: {{ include "turnyard.address" (list . "tool-gateway") }} }
{{- if .Values.promptRenderer.tokenizers }}
- { name: TURNYARD_TOKENIZER_DIR, value: /tokenizers }
{{- end }}
{{- end }}

{{- define "turnyard.env.tool-gateway" -}}
- { name: TURNYARD_SCHEDULER_ADDRESS, value: {{ include "turnyard.address" (list . "sandbox-scheduler") }} }
# The proxy sends reflection here, so it answers for every service.
- { name: TURNYARD_REFLECT, value: public }
{{ include "turnyard.env.redis" . }}
{{- $settings := dict "gitRemotes" "GIT_REMOTES" "mailServers" "MAIL_SERVERS" "calendars" "CALENDARS" "webhooks" "WEBHOOKS" }}
{{- range $list, $setting := $settings }}
{{- $entries := deepCopy (get ($.Values.gates | default dict) $list | default list) }}
{{- range $index, $entry := $entries }}
{{- range $field, $secret := pick $entry "password" "secret" }}
{{- $variable := printf "%s_%d_%s" $setting $index (upper $field) }}
- { name: {{ $variable }}, valueFrom: { secretKeyRef: {{ toJson $secret }} } }
{{- $_ := set $entry $field (dict "env" $variable) }}
{{- end }}
{{- end }}
{{- with $entries }}
- { name: TURNYARD_{{ $setting }}, value: {{ include "turnyard.literalJson" . }} }
{{- end }}
{{- end }}
{{- end }}

{{- define "turnyard.env.sandbox-scheduler" -}}
{{- $pod := pick .Values.sandboxes "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" -}}
- { name: TURNYARD_DRIVER, value: kubernetes }
- { name: TURNYARD_SANDBOX_NAMESPACE, value: {{ include "turnyard.sandboxNamespace" . | quote }} }
- { name: TURNYARD_VOLUME_CLAIM, value: {{ include "turnyard.name" . }}-workspaces }
- { name: TURNYARD_DAEMON_IMAGE, value: {{ include "turnyard.image" . | quote }} }
- { name: TURNYARD_RUNTIME_CLASS, value: {{ quote .Values.sandboxes.runtimeClassName }} }
- { name: TURNYARD_PROBE_ADDRESS, value: "$(POD_IP):7411" }
- { name: TURNYARD_EGRESS_HOST, value: "{{ include "turnyard.hostname" (list . "egress") }}." }
- { name: TURNYARD_POD_OPTIONS, value: {{ set $pod "imagePullPolicy" .Values.image.pullPolicy | toJson | quote }} }
- { name: TURNYARD_PROFILES, value: {{ include "turnyard.literalJson" .Values.sandboxes.profiles }} }
{{ include "turnyard.env.redis" . }}
{{- end }}

{{- define "turnyard.env.redis" -}}
{{- if .Values.redis.existingSecret.name -}}
- { name: TURNYARD_REDIS_URL, valueFrom: { secretKeyRef: {{ toJson .Values.redis.existingSecret }} } }
{{- else -}}
{{ include "turnyard.secretEnv" (list . "PASSWORD" "redis-password") }}
- name: TURNYARD_REDIS_URL
  value: rediss://:$(PASSWORD)@{{ include "turnyard.hostname" (list . "redis") }}
{{- end }}
{{- end }}

{{- define "turnyard.env.workspace-host" -}}
- { name: TURNYARD_VOLUME, value: /volume }
- { name: TURNYARD_NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
- { name: TURNYARD_ADVERTISE_ADDRESS, value: "$(POD_IP):7410" }
{{- with .Values.workspaces.s3 }}
{{- if .url }}
{{- $secret := required "workspaces.s3.url needs workspaces.s3.existingSecret" .existingSecret | quote }}
- { name: TURNYARD_CHECKPOINT_S3_URL, value: {{ quote .url }} }
- { name: TURNYARD_CHECKPOINT_S3_REGION, value: {{ quote .region }} }
- { name: TURNYARD_CHECKPOINT_S3_ACCESS_KEY_ID, valueFrom: { secretKeyRef: { name: {{ $secret }}, key: access-key-id } } }
- { name: TURNYARD_CHECKPOINT_S3_SECRET_ACCESS_KEY, valueFrom: { secretKeyRef: { name: {{ $secret }}, key: secret-access-key } } }
{{- end }}
{{- end }}
{{- end }}

{{- define "turnyard.env.console" -}}
- { name: TURNYARD_HOST, value: 0.0.0.0 }
- { name: TURNYARD_API_ADDRESS, value: "{{ include "turnyard.tlsName" . }}:{{ .Values.service.port }}" }
- { name: TURNYARD_TLS_DIR, value: /etc/tls }
- { name: TURNYARD_TLS_NAME, value: {{ include "turnyard.tlsName" . }} }
{{- end }}
