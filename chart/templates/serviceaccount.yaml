apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "mindframes.name" . }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
