{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "mindframes.secret" . }}
data:
  {{- include "mindframes.secretData" . | indent 2 }}
{{- end }}
