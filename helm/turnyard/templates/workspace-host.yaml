{{- $self := list . "workspace-host" -}}
{{ include "turnyard.headless" $self }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  # One process owns a node's directory, so the old pod stops before the new one starts. The gateway waits that out.
  updateStrategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 25% } }
  selector:
    matchLabels:
      {{- include "turnyard.selector" $self | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "turnyard.selector" $self | nindent 8 }}
      annotations: {{ toJson (.Values.podAnnotations | default dict) }}
    spec:
      {{- $placement := dict "nodeSelector" (.Values.sandboxes.nodeSelector | default dict) "tolerations" (.Values.sandboxes.tolerations | default list) }}
      {{- include "turnyard.pod" (list . 1000 $placement) | nindent 6 }}
      automountServiceAccountToken: false
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 120
      initContainers:
        {{- if .Values.workspaces.chown }}
        # The kubelet makes a hostPath as root, and applies no fsGroup to it.
        - name: chown
          image: {{ include "turnyard.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [chown, '1000:1000', /volume]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL], add: [CHOWN] }
          resources: {{ toJson .Values.workspaceHost.resources }}
          volumeMounts: [{ name: workspaces, mountPath: /volume }]
        {{- end }}
        # Sandboxes mount these as subPaths, which the kubelet would make as root.
        - name: directories
          image: {{ include "turnyard.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [install, -d, -m, '2770', /volume, /volume/slots, /volume/daemon]
          {{- include "turnyard.confined" . | nindent 10 }}
          resources: {{ toJson .Values.workspaceHost.resources }}
          volumeMounts: [{ name: workspaces, mountPath: /volume }]
      containers:
        - {{ include "turnyard.container" (list . "workspace-host" .Values.workspaceHost) | indent 10 | trim }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - {{ include "turnyard.tlsMount" . }}
            - { name: workspaces, mountPath: /volume }
      volumes:
        - { name: tmp, emptyDir: {} }
        - {{ include "turnyard.tlsVolume" . }}
        - { name: workspaces, persistentVolumeClaim: { claimName: {{ include "turnyard.name" . }}-workspaces } }
