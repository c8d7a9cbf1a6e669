# What kwok does in place of a kubelet and a provisioner. No container runs.
# Each change to a Pod takes a moment, so that a controller that does not wait for it is caught.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-joins}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: .status.phase, operator: NotIn, values: [Running]}
  steps:
    - patch:
        subresource: status
        root: status
        template: |
          phase: Running
          addresses: [{type: InternalIP, address: {{ NodeIP | Quote }} }]
          conditions: [{type: Ready, status: "True", reason: Simulated, lastTransitionTime: {{ Now | Quote }} }]
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-starts}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Pending]}
  delay: {durationMilliseconds: 200}
  steps:
    - patch:
        subresource: status
        root: status
        template: |
          phase: Running
          startTime: {{ Now | Quote }}
          podIP: {{ PodIP | Quote }}
          conditions: [{type: Ready, status: "True", lastTransitionTime: {{ Now | Quote }} }]
          containerStatuses:
          {{- range .spec.containers }}
            - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: true, state: {running: {startedAt: {{ Now | Quote }} } } }
          {{- end }}
---
# A Job's Pod succeeds, unless one of its images has the tag "broken".
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-of-a-job-ends}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.metadata.labels["batch.kubernetes.io/job-name"]', operator: Exists}
  delay: {durationMilliseconds: 200}
  steps:
    - patch:
        subresource: status
        root: status
        type: merge
        template: |
          {{- $phase := "Succeeded" }}
          containerStatuses:
          {{- range .spec.containers }}
            - name: {{ Quote .name }}
              image: {{ Quote .image }}
              {{- if hasSuffix ":broken" .image }}
              {{- $phase = "Failed" }}
              state: {terminated: {exitCode: 1, reason: Error, finishedAt: {{ Now | Quote }} } }
              {{- else }}
              state: {terminated: {exitCode: 0, reason: Completed, finishedAt: {{ Now | Quote }} } }
              {{- end }}
          {{- end }}
          conditions: [{type: Ready, status: "False", lastTransitionTime: {{ Now | Quote }} }]
          phase: {{ $phase }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-stops}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: Exists}
  delay: {durationMilliseconds: 200}
  steps:
    - delete: true
---
# Once the scheduler has picked a node for a claim, it gets a volume. Kubernetes binds the two.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: claim-gets-a-volume}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
  selector:
    matchAnnotations: {volume.kubernetes.io/selected-node: simulated}
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .spec.volumeName, operator: DoesNotExist}
  steps:
    - apply:
        template: |
          apiVersion: v1
          kind: PersistentVolume
          metadata: {name: simulated-{{ .metadata.uid }} }
          spec:
            storageClassName: {{ Quote .spec.storageClassName }}
            accessModes: {{ toJson .spec.accessModes }}
            volumeMode: {{ .spec.volumeMode }}
            capacity: {{ toJson .spec.resources.requests }}
            claimRef: {namespace: {{ Quote .metadata.namespace }}, name: {{ Quote .metadata.name }}, uid: {{ Quote .metadata.uid }} }
            hostPath: {path: /simulated}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: volume-follows-its-claim}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolume}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .spec.storageClassName, operator: In, values: [simulated]}
      - {key: .status.phase, operator: In, values: [Released]}
  steps:
    - delete: true
