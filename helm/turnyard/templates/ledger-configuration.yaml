apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "turnyard.metadata" (list . "ledger") | nindent 2 }}
data:
  {{- $tenants := deepCopy (.Values.tenants | default dict) }}
  {{- range $tenant, $_ := $tenants }}
  {{- range $index, $key := .keys }}
  {{- if .existingSecret }}
  {{- $_ := set (unset $key "existingSecret") "file" (printf "/etc/turnyard/keys/%s/%d" $tenant $index) }}
  {{- end }}
  {{- end }}
  {{- end }}
  tenants.json: {{ dict "issuers" (.Values.issuers | default list) "tenants" $tenants | toJson | toJson }}
  prices.json: {{ toJson (.Values.spend.prices | default list) | toJson }}
