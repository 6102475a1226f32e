apiVersion: v1
kind: Service
metadata:
  {{- include "mindframes.metadata" (list . "api") | nindent 2 }}
spec:
  selector:
    {{- include "mindframes.selector" (list . "api") | nindent 4 }}
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "mindframes.metadata" (list . "api") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "mindframes.selector" (list . "api") | nindent 6 }}
{{- if .Values.ingress.enabled }}
{{- $host := (required "An Ingress needs `publicUrl`." .Values.publicUrl | urlParse).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "mindframes.metadata" (list . "api") | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "mindframes.name" . }}-api, port: { name: http } }
{{- end }}
