apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-postgres
spec:
  selector:
    matchLabels: {example.com/postgres: {{ quote .Release.Name }}}
  template:
    metadata:
      labels: {example.com/postgres: {{ quote .Release.Name }}}
    spec:
      containers:
        - name: postgres
          image: postgres:{{ .Chart.AppVersion }}
          env:
            - {name: TZ, value: {{ quote .Values.timezone }}}
            - {name: PGDATA, value: /data/postgres}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ .Release.Name }}-postgres, key: password}
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1]}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
