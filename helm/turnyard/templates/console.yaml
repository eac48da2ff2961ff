{{/* A client of the public API. It holds no key: each request brings its user's token. */}}
{{- $self := list . "console" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "turnyard.selector" $self | nindent 4 }}
  ports: [{ name: https, port: 7411 }]
---
{{ include "turnyard.deployment" (list . "console" .Values.console 1000 "") }}
      automountServiceAccountToken: false
      containers:
        - name: console
          image: {{ include "turnyard.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [node, /app/dist/console.js]
          {{- include "turnyard.confined" . | nindent 10 }}
          {{- include "turnyard.drain" . | nindent 10 }}
          resources: {{ toJson .Values.console.resources }}
          ports: [{ name: http, containerPort: 7411 }]
          {{- include "turnyard.probes" . | nindent 10 }}
          env:
            {{- include "turnyard.withEnv" (list (include "turnyard.env.console" .) .Values.console.env) | nindent 12 }}
          volumeMounts: [{{ include "turnyard.tlsMount" . }}]
      volumes: [{{ include "turnyard.tlsVolume" . }}]
