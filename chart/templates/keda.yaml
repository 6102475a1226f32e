{{- if .Values.keda.enabled }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "mindframes.metadata" (list . "redis") | nindent 2 }}
spec:
  secretTargetRef:
    - { parameter: password, name: {{ include "mindframes.secret" . }}, key: REDIS_PASSWORD }
{{- range $name, $worker := .Values.workers }}
{{- if $worker.replicas }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "mindframes.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "mindframes.name" $ }}-{{ $name }}
  pollingInterval: {{ $.Values.keda.pollingInterval }}
  minReplicaCount: {{ $worker.replicas }}
  maxReplicaCount: {{ max $worker.replicas $worker.maxReplicas }}
  # An entry is deleted when it is acknowledged, so a stream's length is its lag plus the work in hand.
  # `lagCount` would not do: Redis reports no lag for a group once entries have been deleted.
  triggers:
    {{- range $queue, $length := $worker.queues }}
    - type: redis-streams
      metadata:
        address: {{ include "mindframes.redisAddress" $ | quote }}
        enableTLS: {{ quote $.Values.redis.tls }}
        databaseIndex: {{ quote $.Values.redis.database }}
        stream: mindframes:queue:{{ $queue }}
        streamLength: {{ int $length | quote }}
      authenticationRef:
        name: {{ include "mindframes.name" $ }}-redis
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
