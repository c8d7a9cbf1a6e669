apiVersion: apps/v1
kind: Deployment
metadata:
  name: templet
  namespace: templet-system
  labels:
    app.kubernetes.io/name: templet
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: templet
  template:
    metadata:
      labels:
        app.kubernetes.io/name: templet
    spec:
      serviceAccountName: templet
      terminationGracePeriodSeconds: 30
      securityContext:
        # The image names a numeric user. OpenShift assigns its own, and refuses a Pod that pins one.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: templet
      containers:
        - name: templet
          image: templet
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          env:
            # The memory limit is this, two render processes of 384 MiB, and 128 MiB for the program.
            - name: GOMEMLIMIT
              value: 640MiB
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              memory: 1536Mi
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: templet
  namespace: templet-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: templet
---
apiVersion: v1
kind: Service
metadata:
  name: templet-metrics
  namespace: templet-system
  labels:
    app.kubernetes.io/name: templet
spec:
  selector:
    app.kubernetes.io/name: templet
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
