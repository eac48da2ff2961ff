{{/*
A Deployment with its disruption budget and autoscaler, ending in its pod's spec, to which the caller adds the
containers. Takes (list $ COMPONENT VALUES USER CONFIGURATION); a change in CONFIGURATION replaces the pods.
*/}}
{{- define "turnyard.deployment" -}}
{{- $ := first . -}}
{{- $self := slice . 0 2 -}}
{{- $values := index . 2 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "turnyard.selector" $self | nindent 6 }}
{{- if $values.autoscaling.enabled }}
{{- if gt (int $values.replicas) (int $values.autoscaling.maxReplicas) }}
{{- fail (printf "The %s has replicas: %v, which is more than its autoscaling.maxReplicas: %v." (last $self) $values.replicas $values.autoscaling.maxReplicas) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "turnyard.name" $ }}-{{ last $self }} }
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ $values.autoscaling.targetCpu }} } }
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "turnyard.metadata" $self | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 50% } }
  selector:
    matchLabels:
      {{- include "turnyard.selector" $self | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "turnyard.selector" $self | nindent 8 }}
      annotations: {{ merge (dict "checksum/configuration" (sha256sum (last .))) ($.Values.podAnnotations | default dict) | toJson }}
    spec:
      {{- include "turnyard.pod" (list $ (index . 3) $values) | nindent 6 }}
      # Process 1 ignores a SIGTERM that comes before it has a handler, and would then run for the whole grace period.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: {{ add $.Values.shutdown.drainSeconds $.Values.shutdown.graceSeconds 10 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "turnyard.selector" $self | nindent 14 }}
{{- end }}

{{/* Keeps a terminating container serving until its callers have dropped it. */}}
{{- define "turnyard.drain" -}}
lifecycle: { preStop: { exec: { command: [sleep, "{{ int .Values.shutdown.drainSeconds }}"] } } }
{{- end }}
