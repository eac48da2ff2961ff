{{/* Takes (list NAME LENGTH). A longer name is cut and ends in its hash, so that two names stay apart. */}}
{{- define "turnyard.fit" -}}
{{- $name := first . -}}
{{- if le (len $name) (last .) -}}
{{ $name }}
{{- else -}}
{{ trunc (sub (last .) 9 | int) $name | trimAll "-." }}-{{ sha256sum $name | trunc 8 }}
{{- end }}
{{- end }}

{{/* The prefix of every name. It leaves room for the longest suffix within 63 characters. */}}
{{- define "turnyard.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-turnyard") (contains "turnyard" .Release.Name) -}}
{{ include "turnyard.fit" (list $name 40) }}
{{- end }}

{{- define "turnyard.secretName" -}}
{{ .Values.existingSecret | default (include "turnyard.name" .) }}
{{- end }}

{{- define "turnyard.sandboxNamespace" -}}
{{- $name := list .Release.Namespace .Release.Name "sandboxes" | uniq | join "-" -}}
{{ .Values.sandboxes.namespace | default (include "turnyard.fit" (list $name 63)) }}
{{- end }}

{{- define "turnyard.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The templates below take (list $ COMPONENT). */}}

{{- define "turnyard.hostname" -}}
{{- $ := first . -}}
{{ include "turnyard.name" $ }}-{{ last . }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}
{{- end }}

{{- define "turnyard.selector" -}}
app.kubernetes.io/name: turnyard
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "turnyard.metadata" -}}
{{- $ := first . -}}
name: {{ list (include "turnyard.name" $) (last .) | compact | join "-" }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "turnyard.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
{{- end }}
