{{/* What every pod's spec has. Takes (list $ USER PLACEMENT), where PLACEMENT may hold nodeSelector and tolerations. */}}
{{- define "turnyard.pod" -}}
{{- $ := first . -}}
enableServiceLinks: false
imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
nodeSelector: {{ ternary (last .) $.Values (hasKey (last .) "nodeSelector") | pluck "nodeSelector" | first | toJson }}
tolerations: {{ ternary (last .) $.Values (hasKey (last .) "tolerations") | pluck "tolerations" | first | toJson }}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ index . 1 }}
  runAsGroup: {{ index . 1 }}
  fsGroup: {{ index . 1 }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "turnyard.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "turnyard.probes" -}}
# The ledger migrates the database before it listens.
startupProbe: { httpGet: { path: /healthz, port: http, scheme: HTTPS }, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 600 }
readinessProbe: { httpGet: { path: /healthz, port: http, scheme: HTTPS }, periodSeconds: 5, timeoutSeconds: 5 }
livenessProbe: { httpGet: { path: /healthz, port: http, scheme: HTTPS }, periodSeconds: 20, timeoutSeconds: 10 }
{{- end }}

{{/* A variable from the install's Secret. Takes (list $ VARIABLE KEY). */}}
{{- define "turnyard.secretEnv" -}}
- name: {{ index . 1 }}
  valueFrom: { secretKeyRef: { name: {{ include "turnyard.secretName" (first .) | quote }}, key: {{ last . }} } }
{{- end }}

{{/* The container of one of Turnyard's services, ending in its `env` list. It needs /tmp and turnyard.tlsMount.
Takes (list $ COMPONENT VALUES). */}}
{{- define "turnyard.container" -}}
{{- $ := first . -}}
{{- $component := index . 1 -}}
{{- $youngMib := ternary 32 8 (has $component (list "ledger" "prompt-renderer")) -}}
name: {{ $component }}
image: {{ include "turnyard.image" $ | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
command:
  - sh
  - -c
  # Node takes one file of further authorities, and git one file of all.
  # The young generation has a fixed size. V8 would shrink it between bursts, and a crowd of turns outlives a small one.
  - |
    { cat /etc/tls/ca.crt; echo; echo "$TRUSTED"; } >$NODE_EXTRA_CA_CERTS
    cat $NODE_EXTRA_CA_CERTS /etc/ssl/certs/ca-certificates.crt >$GIT_SSL_CAINFO 2>/dev/null
    exec node --min-semi-space-size={{ $youngMib }} --max-semi-space-size={{ $youngMib }} /app/dist/{{ $component }}.js
{{ include "turnyard.confined" $ }}
resources: {{ toJson (last .).resources }}
ports:
  - { name: grpc, containerPort: 7410 }
  - { name: http, containerPort: 7411 }
{{ include "turnyard.probes" $ }}
env:
  {{- include "turnyard.withEnv" (list (include "turnyard.serviceEnv" (list $ $component)) (last .).env) | nindent 2 }}
{{- end }}

{{/* The variables that the chart gives a service. Takes (list $ COMPONENT). */}}
{{- define "turnyard.serviceEnv" -}}
{{- $ := first . -}}
{{- $component := last . -}}
- { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
- { name: TURNYARD_HOST, value: 0.0.0.0 }
- { name: TURNYARD_TLS_DIR, value: /etc/tls }
- { name: TURNYARD_TLS_NAME, value: {{ include "turnyard.tlsName" $ }} }
- { name: TRUSTED, value: {{ ($.Values.tls).trust | default "" | quote }} }
- { name: NODE_EXTRA_CA_CERTS, value: /tmp/extra-authorities.crt }
- { name: GIT_SSL_CAINFO, value: /tmp/authorities.crt }
- { name: TURNYARD_LOG_LEVEL, value: {{ $.Values.logLevel }} }
- { name: TURNYARD_START_WAIT_SECONDS, value: "300" }
{{- if ne $component "workspace-host" }}
- { name: TURNYARD_GRACE_SECONDS, value: "{{ int $.Values.shutdown.graceSeconds }}" }
{{- end }}
{{- include "turnyard.secretEnv" (list $ "TURNYARD_SECRET" "service-secret") | nindent 0 }}
{{- include "turnyard.secretEnv" (list $ "TURNYARD_METRICS_TOKEN" "metrics-token") | nindent 0 }}
{{- if ne $component "ledger" }}
- { name: TURNYARD_LEDGER_ADDRESS, value: {{ include "turnyard.address" (list $ "ledger") }} }
{{- end }}
{{- include (print "turnyard.env." $component) $ | nindent 0 }}
{{- end }}

{{/*
Takes (list YAML ENV): the chart's variables, and the user's, which replace those of the same name. A $(NAME) sees only
earlier variables, so a replacement stays in place unless it has one itself.
*/}}
{{- define "turnyard.withEnv" -}}
{{- $rest := last . -}}
{{- if not $rest }}{{ first . }}{{ else }}
{{- $all := list }}
{{- range $variable := fromYamlArray (first .) }}
{{- range $own := $rest }}
{{- if eq $own.name $variable.name }}
{{- $variable = ternary dict $own (contains "$(" (toString $own.value)) }}
{{- $rest = without $rest $variable }}
{{- break }}
{{- end }}
{{- end }}
{{- $all = append $all $variable }}
{{- end }}
{{- concat $all $rest | compact | toYaml }}
{{- end }}
{{- end }}

{{/* Where a service's peers find its replicas. The last dot keeps the resolver off its search list. */}}
{{- define "turnyard.address" -}}
"dns:///{{ include "turnyard.hostname" . }}.:7410"
{{- end }}

{{/* A Service whose name resolves to each ready pod, so that callers balance by call and not by connection. */}}
{{- define "turnyard.headless" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "turnyard.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "turnyard.selector" . | nindent 4 }}
  ports:
    - { name: grpc, port: 7410, appProtocol: grpc }
    - { name: metrics, port: 7411 }
{{- end }}
