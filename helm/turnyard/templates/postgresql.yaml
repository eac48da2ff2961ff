{{- if not .Values.postgresql.existingSecret.name }}
{{- $self := list . "postgresql" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  selector:
    {{- include "turnyard.selector" $self | nindent 4 }}
  ports: [{ name: postgresql, port: 5432 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  serviceName: {{ include "turnyard.name" . }}-postgresql
  selector:
    matchLabels:
      {{- include "turnyard.selector" $self | nindent 6 }}
  # Nothing in this template changes with Turnyard's version, so an upgrade leaves the database running.
  template:
    metadata:
      labels:
        {{- include "turnyard.selector" $self | nindent 8 }}
    spec:
      {{- include "turnyard.pod" (list . 999 .Values.postgresql) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: postgresql
          image: {{ quote .Values.postgresql.image }}
          command:
            {{- include "turnyard.renewing" "kill -HUP $server" | nindent 12 }}
          args:
            - sh
            - -c
            # After a crash these name a process id, which in the new container may be another process's for good.
            - rm -f "$PGDATA/postmaster.pid" /var/run/postgresql/.s.PGSQL.*.lock; exec "$@"
            - unlocking
            - docker-entrypoint.sh
            - postgres
            - --max_connections=300
            - --ssl=on
            - --ssl_cert_file=/etc/tls/tls.crt
            - --ssl_key_file=/etc/tls/tls.key
          {{- include "turnyard.confined" . | nindent 10 }}
          resources: {{ toJson .Values.postgresql.resources }}
          env:
            - { name: POSTGRES_USER, value: turnyard }
            - { name: PGDATA, value: /var/lib/postgresql/data/pgdata }
            {{- include "turnyard.secretEnv" (list . "POSTGRES_PASSWORD" "postgresql-password") | nindent 12 }}
          ports: [{ name: postgresql, containerPort: 5432 }]
          # Over TCP, because the image's first start runs a passing server on the socket alone.
          startupProbe: { exec: &ready { command: [pg_isready, -h, 127.0.0.1, -U, turnyard] }, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 1800 }
          readinessProbe: { exec: *ready, timeoutSeconds: 10 }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: run, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
            - {{ include "turnyard.tlsMount" . }}
      volumes:
        - {{ include "turnyard.tlsVolume" . }}
        - { name: run, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory } }
  # Helm does not own a claim made from this, so an uninstall leaves it.
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ .Values.postgresql.storage }} } }
        {{- with .Values.postgresql.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
{{- end }}
