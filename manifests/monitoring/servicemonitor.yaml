apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: templet
  namespace: templet-system
  labels:
    app.kubernetes.io/name: templet
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: templet
  endpoints:
    - port: metrics
      interval: 15s
