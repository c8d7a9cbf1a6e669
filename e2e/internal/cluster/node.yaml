# The node that kwok plays, and the class whose volumes it makes up.
apiVersion: v1
kind: Node
metadata:
  name: simulated
  labels: {kubernetes.io/hostname: simulated, kubernetes.io/os: linux}
status:
  capacity: {cpu: "1000", memory: 1Ti, ephemeral-storage: 1Ti, pods: "10000"}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: simulated
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: example.com/simulated
volumeBindingMode: WaitForFirstConsumer
