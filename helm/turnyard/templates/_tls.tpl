{{- define "turnyard.tlsSecretName" -}}
{{ (.Values.tls).existingSecret | default (print (include "turnyard.name" .) "-tls") }}
{{- end }}

{{/* The Service's full name. Turnyard's parts check each other's certificate for it, whatever address they dial. */}}
{{- define "turnyard.tlsName" -}}
{{ include "turnyard.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{/* PostgreSQL refuses a key that others may read. */}}
{{- define "turnyard.tlsVolume" -}}
{ name: tls, secret: { secretName: {{ include "turnyard.tlsSecretName" . | quote }}, defaultMode: 288 } }
{{- end }}

{{- define "turnyard.tlsMount" -}}
{ name: tls, mountPath: /etc/tls }
{{- end }}

{{/*
The `command` of a stock server, which reads its certificate only when it is told to: it runs the container's `args`,
and beside them this shell command at each renewal. The shell stays, because HAProxy does not end while it has a child.
*/}}
{{- define "turnyard.renewing" -}}
- sh
- -c
- |
  seen=$(cat /etc/tls/tls.crt)
  "$@" & server=$!
  while sleep 5; do
    now=$(cat /etc/tls/tls.crt)
    [ "$now" = "$seen" ] || { {{ . }} && seen=$now; }
  done &
  for signal in TERM INT USR1; do trap "kill -$signal $server" $signal; done
  while kill -0 $server 2>/dev/null; do wait $server; code=$?; done
  exit $code
- renewing
{{- end }}
