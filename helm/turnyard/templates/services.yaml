{{- range $key := list "ledger" "promptRenderer" "toolGateway" "sandboxScheduler" }}
{{- $component := kebabcase $key }}
{{- $values := index $.Values $key }}
{{- $configuration := eq $key "ledger" | ternary (list ($.Values.tenants | default dict) ($.Values.issuers | default list) ($.Values.spend.prices | default list)) list }}
---
{{ include "turnyard.headless" (list $ $component) }}
---
{{ include "turnyard.deployment" (list $ $component $values 1000 (toJson $configuration)) }}
      {{- if has $key (list "ledger" "sandboxScheduler") }}
      serviceAccountName: {{ include "turnyard.name" $ }}-{{ $component }}
      {{- else }}
      automountServiceAccountToken: false
      {{- end }}
      containers:
        - {{ include "turnyard.container" (list $ $component $values) | indent 10 | trim }}
          {{- include "turnyard.drain" $ | nindent 10 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - {{ include "turnyard.tlsMount" $ }}
            {{- if eq $key "ledger" }}
            - { name: configuration, mountPath: /etc/turnyard }
            {{- end }}
            {{- if $values.tokenizers }}
            - { name: tokenizers, mountPath: /tokenizers, readOnly: true }
            {{- end }}
      volumes:
        {{- with $values.tokenizers }}
        - {{ merge (dict "name" "tokenizers") . | toJson }}
        {{- end }}
        - { name: tmp, emptyDir: {} }
        - {{ include "turnyard.tlsVolume" $ }}
        {{- if eq $key "ledger" }}
        - name: configuration
          projected:
            sources:
              - configMap: { name: {{ include "turnyard.name" $ }}-ledger }
              {{- range $tenant, $_ := $.Values.tenants }}
              {{- range $index, $_ := .keys }}
              {{- with .existingSecret }}
              - secret: { name: {{ quote .name }}, items: [{ key: {{ quote .key }}, path: keys/{{ $tenant }}/{{ $index }} }] }
              {{- end }}
              {{- end }}
              {{- end }}
        {{- end }}
{{- end }}
