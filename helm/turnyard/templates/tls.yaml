{{/* The authority is made once. The certificate is made again when its names change, and clients go on trusting it. */}}
{{- if not (.Values.tls).existingSecret }}
{{- $name := include "turnyard.name" . }}
{{- $days := 3650 }}
{{- $hosts := list (include "turnyard.tlsName" .) $name (print $name "." .Release.Namespace) (print $name "." .Release.Namespace ".svc") "localhost" "127.0.0.1" }}
{{- range list "postgresql" "redis" }}
{{- $hosts = append $hosts (include "turnyard.hostname" (list $ .)) }}
{{- end }}
{{- $hosts = concat $hosts ((.Values.tls).hosts | default list) (list .Values.ingress.host) | compact | uniq }}
{{- $addresses := list }}
{{- range $hosts }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ end }}
{{- end }}
{{- $names := list }}
{{- range $hosts }}
{{- if not (has . $addresses) }}{{ $names = append $names . }}{{ end }}
{{- end }}

{{- $keptAuthority := (lookup "v1" "Secret" .Release.Namespace (print $name "-ca")).data }}
{{- $authority := dict }}
{{- with $keptAuthority }}
{{- $authority = buildCustomCert (index . "tls.crt") (index . "tls.key") }}
{{- else }}
{{- $authority = genCAWithKey (printf "Turnyard %s/%s" .Release.Namespace .Release.Name | trunc 64) $days (genPrivateKey "ecdsa") }}
{{- end }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (print $name "-tls") }}
{{- $data := $kept.data }}
{{- if not (and $keptAuthority (eq (dig "metadata" "annotations" "turnyard.dev/hosts" "" $kept) (join "," $hosts))) }}
{{- $made := genSignedCertWithKey "turnyard" $addresses $names $days $authority (genPrivateKey "ecdsa") }}
{{- $data = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) "ca.crt" (b64enc $authority.Cert) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "turnyard.metadata" (list . "ca") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
type: kubernetes.io/tls
data: { tls.crt: {{ b64enc $authority.Cert }}, tls.key: {{ b64enc $authority.Key }} }
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "turnyard.metadata" (list . "tls") | nindent 2 }}
  annotations: { turnyard.dev/hosts: {{ join "," $hosts | quote }} }
type: kubernetes.io/tls
data: {{ toJson $data }}
{{- else if eq (.Values.tls).existingSecret (print (include "turnyard.name" .) "-tls") }}
{{- $name := (.Values.tls).existingSecret }}
{{- $annotations := dig "metadata" "annotations" dict (lookup "v1" "Secret" .Release.Namespace $name) }}
{{- if and (hasKey $annotations "turnyard.dev/hosts") (ne (get $annotations "helm.sh/resource-policy") "keep") }}
{{- fail (printf "tls.existingSecret names the chart's own Secret, which this upgrade would delete. First run: kubectl -n %s annotate secret %s helm.sh/resource-policy=keep" .Release.Namespace $name) }}
{{- end }}
{{- end }}
