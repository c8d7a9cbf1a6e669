apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: fifty-fields
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: f0, jsonPath: '{.metadata.uid}'}
        - {name: f1, jsonPath: '{.metadata.uid}'}
        - {name: f2, jsonPath: '{.metadata.uid}'}
        - {name: f3, jsonPath: '{.metadata.uid}'}
        - {name: f4, jsonPath: '{.metadata.uid}'}
        - {name: f5, jsonPath: '{.metadata.uid}'}
        - {name: f6, jsonPath: '{.metadata.uid}'}
        - {name: f7, jsonPath: '{.metadata.uid}'}
        - {name: f8, jsonPath: '{.metadata.uid}'}
        - {name: f9, jsonPath: '{.metadata.uid}'}
        - {name: f10, jsonPath: '{.metadata.uid}'}
        - {name: f11, jsonPath: '{.metadata.uid}'}
        - {name: f12, jsonPath: '{.metadata.uid}'}
        - {name: f13, jsonPath: '{.metadata.uid}'}
        - {name: f14, jsonPath: '{.metadata.uid}'}
        - {name: f15, jsonPath: '{.metadata.uid}'}
        - {name: f16, jsonPath: '{.metadata.uid}'}
        - {name: f17, jsonPath: '{.metadata.uid}'}
        - {name: f18, jsonPath: '{.metadata.uid}'}
        - {name: f19, jsonPath: '{.metadata.uid}'}
        - {name: f20, jsonPath: '{.metadata.uid}'}
        - {name: f21, jsonPath: '{.metadata.uid}'}
        - {name: f22, jsonPath: '{.metadata.uid}'}
        - {name: f23, jsonPath: '{.metadata.uid}'}
        - {name: f24, jsonPath: '{.metadata.uid}'}
        - {name: f25, jsonPath: '{.metadata.uid}'}
        - {name: f26, jsonPath: '{.metadata.uid}'}
        - {name: f27, jsonPath: '{.metadata.uid}'}
        - {name: f28, jsonPath: '{.metadata.uid}'}
        - {name: f29, jsonPath: '{.metadata.uid}'}
        - {name: f30, jsonPath: '{.metadata.uid}'}
        - {name: f31, jsonPath: '{.metadata.uid}'}
        - {name: f32, jsonPath: '{.metadata.uid}'}
        - {name: f33, jsonPath: '{.metadata.uid}'}
        - {name: f34, jsonPath: '{.metadata.uid}'}
        - {name: f35, jsonPath: '{.metadata.uid}'}
        - {name: f36, jsonPath: '{.metadata.uid}'}
        - {name: f37, jsonPath: '{.metadata.uid}'}
        - {name: f38, jsonPath: '{.metadata.uid}'}
        - {name: f39, jsonPath: '{.metadata.uid}'}
        - {name: f40, jsonPath: '{.metadata.uid}'}
        - {name: f41, jsonPath: '{.metadata.uid}'}
        - {name: f42, jsonPath: '{.metadata.uid}'}
        - {name: f43, jsonPath: '{.metadata.uid}'}
        - {name: f44, jsonPath: '{.metadata.uid}'}
        - {name: f45, jsonPath: '{.metadata.uid}'}
        - {name: f46, jsonPath: '{.metadata.uid}'}
        - {name: f47, jsonPath: '{.metadata.uid}'}
        - {name: f48, jsonPath: '{.metadata.uid}'}
        - {name: f49, jsonPath: '{.metadata.uid}'}
