# want: spec.outputs: Too many
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: too-many-outputs
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - {name: o0, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f0, jsonPath: '{.metadata.uid}'}]}
    - {name: o1, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f1, jsonPath: '{.metadata.uid}'}]}
    - {name: o2, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f2, jsonPath: '{.metadata.uid}'}]}
    - {name: o3, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f3, jsonPath: '{.metadata.uid}'}]}
    - {name: o4, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f4, jsonPath: '{.metadata.uid}'}]}
    - {name: o5, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f5, jsonPath: '{.metadata.uid}'}]}
    - {name: o6, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f6, jsonPath: '{.metadata.uid}'}]}
    - {name: o7, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f7, jsonPath: '{.metadata.uid}'}]}
    - {name: o8, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f8, jsonPath: '{.metadata.uid}'}]}
    - {name: o9, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f9, jsonPath: '{.metadata.uid}'}]}
    - {name: o10, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f10, jsonPath: '{.metadata.uid}'}]}
    - {name: o11, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f11, jsonPath: '{.metadata.uid}'}]}
    - {name: o12, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f12, jsonPath: '{.metadata.uid}'}]}
    - {name: o13, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f13, jsonPath: '{.metadata.uid}'}]}
    - {name: o14, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f14, jsonPath: '{.metadata.uid}'}]}
    - {name: o15, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f15, jsonPath: '{.metadata.uid}'}]}
    - {name: o16, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f16, jsonPath: '{.metadata.uid}'}]}
    - {name: o17, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f17, jsonPath: '{.metadata.uid}'}]}
    - {name: o18, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f18, jsonPath: '{.metadata.uid}'}]}
    - {name: o19, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f19, jsonPath: '{.metadata.uid}'}]}
    - {name: o20, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f20, jsonPath: '{.metadata.uid}'}]}
    - {name: o21, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f21, jsonPath: '{.metadata.uid}'}]}
    - {name: o22, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f22, jsonPath: '{.metadata.uid}'}]}
    - {name: o23, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f23, jsonPath: '{.metadata.uid}'}]}
    - {name: o24, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f24, jsonPath: '{.metadata.uid}'}]}
    - {name: o25, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f25, jsonPath: '{.metadata.uid}'}]}
    - {name: o26, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f26, jsonPath: '{.metadata.uid}'}]}
    - {name: o27, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f27, jsonPath: '{.metadata.uid}'}]}
    - {name: o28, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f28, jsonPath: '{.metadata.uid}'}]}
    - {name: o29, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f29, jsonPath: '{.metadata.uid}'}]}
    - {name: o30, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f30, jsonPath: '{.metadata.uid}'}]}
    - {name: o31, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f31, jsonPath: '{.metadata.uid}'}]}
    - {name: o32, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f32, jsonPath: '{.metadata.uid}'}]}
    - {name: o33, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f33, jsonPath: '{.metadata.uid}'}]}
    - {name: o34, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f34, jsonPath: '{.metadata.uid}'}]}
    - {name: o35, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f35, jsonPath: '{.metadata.uid}'}]}
    - {name: o36, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f36, jsonPath: '{.metadata.uid}'}]}
    - {name: o37, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f37, jsonPath: '{.metadata.uid}'}]}
    - {name: o38, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f38, jsonPath: '{.metadata.uid}'}]}
    - {name: o39, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f39, jsonPath: '{.metadata.uid}'}]}
    - {name: o40, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f40, jsonPath: '{.metadata.uid}'}]}
    - {name: o41, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f41, jsonPath: '{.metadata.uid}'}]}
    - {name: o42, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f42, jsonPath: '{.metadata.uid}'}]}
    - {name: o43, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f43, jsonPath: '{.metadata.uid}'}]}
    - {name: o44, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f44, jsonPath: '{.metadata.uid}'}]}
    - {name: o45, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f45, jsonPath: '{.metadata.uid}'}]}
    - {name: o46, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f46, jsonPath: '{.metadata.uid}'}]}
    - {name: o47, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f47, jsonPath: '{.metadata.uid}'}]}
    - {name: o48, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f48, jsonPath: '{.metadata.uid}'}]}
    - {name: o49, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f49, jsonPath: '{.metadata.uid}'}]}
    - {name: o50, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f50, jsonPath: '{.metadata.uid}'}]}
