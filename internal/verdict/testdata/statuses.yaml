# Statuses as each project's controller writes them. A case is an object's members, and its verdict.
# The generation is 2. A condition is short for "Type=Status/Reason@observedGeneration message".

- apiVersion: gateway.networking.k8s.io/v1
  kinds: [GatewayClass]
  cases:
    new: ["", "progressing (Accepted=Unknown/Pending: Waiting for controller)"]
    working: ["status: {conditions: [Accepted=True/Accepted@2]}", healthy]
    failed: ["status: {conditions: [Accepted=False/InvalidParameters@2 no such config]}", "failed (Accepted=False/InvalidParameters: no such config)"]
    stale: ["status: {conditions: [Accepted=True/Accepted@1]}", stale]

- apiVersion: gateway.networking.k8s.io/v1
  kinds: [Gateway, ListenerSet]
  cases:
    new: ["", "progressing (Accepted=Unknown/Pending: Waiting for controller)"]
    working:
      - >-
        status: {conditions: [Accepted=True/Accepted@2, Programmed=True/Programmed@2], listeners: [{name: web, attachedRoutes: 0, supportedKinds: [],
        conditions: [Accepted=True/Accepted@2, Programmed=True/Programmed@2, ResolvedRefs=True/ResolvedRefs@2, Conflicted=False/NoConflicts@2]}]}
      - healthy
    not programmed:
      - "status: {conditions: [Accepted=True/Accepted@2, Programmed=False/AddressNotAssigned@2 no address]}"
      - "progressing (Programmed=False/AddressNotAssigned: no address)"
    a listener lacks its certificate:
      - >-
        status: {conditions: [Accepted=True/ListenersNotValid@2, Programmed=True/Programmed@2], listeners: [{name: web, attachedRoutes: 0,
        supportedKinds: [], conditions: [Programmed=False/Invalid@2, ResolvedRefs=False/InvalidCertificateRef@2 no Secret]}]}
      - "progressing (ResolvedRefs=False/InvalidCertificateRef: no Secret)"
    failed: ["status: {conditions: [Programmed=False/Invalid@2, Accepted=False/Invalid@2 bad]}", "failed (Accepted=False/Invalid: bad)"]
    stale: ["status: {conditions: [Accepted=True/Accepted@2, Programmed=True/Programmed@1]}", stale]
    a stale failure: ["status: {conditions: [Accepted=False/Invalid@1, Programmed=False/Invalid@1]}", stale]

- apiVersion: gateway.networking.k8s.io/v1
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  cases:
    new: ["spec: {parentRefs: [{name: a}]}", progressing (no status yet)]
    without a parent: ["spec: {}", healthy]
    working:
      - >-
        spec: {parentRefs: [{name: a}]}, status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a, namespace: team},
        conditions: [Accepted=True/Accepted@2, ResolvedRefs=True/ResolvedRefs@2]}]}
      - healthy
    one of two parents has answered:
      - >-
        spec: {parentRefs: [{name: a}, {name: a, namespace: edge}]},
        status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a}, conditions: [Accepted=True/Accepted@2]}]}
      - progressing (not ready yet)
    a Gateway has answered, but not its namesake:
      - >-
        spec: {parentRefs: [{name: a}, {name: a, kind: ListenerSet}]},
        status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a}, conditions: [Accepted=True/Accepted@2]}]}
      - progressing (not ready yet)
    a former parent had refused it:
      - >-
        spec: {parentRefs: [{name: a}]}, status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a}, conditions: [Accepted=True/Accepted@2]},
        {controllerName: example.com/old, parentRef: {name: b}, conditions: [Accepted=False/NotAllowedByListeners@1]}]}
      - healthy
    no backend yet:
      - >-
        spec: {parentRefs: [{name: a}]}, status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a},
        conditions: [Accepted=True/Accepted@2, ResolvedRefs=False/BackendNotFound@2 no Service]}]}
      - "progressing (ResolvedRefs=False/BackendNotFound: no Service)"
    failed:
      - >-
        spec: {parentRefs: [{name: a}]},
        status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a}, conditions: [Accepted=False/NotAllowedByListeners@2]}]}
      - failed (Accepted=False/NotAllowedByListeners)
    stale:
      - "spec: {parentRefs: [{name: a}]}, status: {parents: [{controllerName: example.com/gateway, parentRef: {name: a}, conditions: [Accepted=True/Accepted@1]}]}"
      - stale

- apiVersion: gateway.networking.k8s.io/v1
  kinds: [BackendTLSPolicy]
  cases:
    unused: ["", healthy]
    working: ["status: {ancestors: [{controllerName: example.com/gateway, ancestorRef: {name: a}, conditions: [Accepted=True/Accepted@2]}]}", healthy]
    no certificate yet:
      - "status: {ancestors: [{controllerName: example.com/gateway, ancestorRef: {name: a}, conditions: [Accepted=False/NoValidCACertificate@2]}]}"
      - progressing (Accepted=False/NoValidCACertificate)
    failed:
      - "status: {ancestors: [{controllerName: example.com/gateway, ancestorRef: {name: a}, conditions: [Accepted=False/Conflicted@2]}]}"
      - failed (Accepted=False/Conflicted)
    stale: ["status: {ancestors: [{controllerName: example.com/gateway, ancestorRef: {name: a}, conditions: [Accepted=True/Accepted@1]}]}", stale]

- {apiVersion: gateway.networking.k8s.io/v1beta1, kinds: [ReferenceGrant], cases: {new: ["", healthy]}}

- apiVersion: networking.istio.io/v1
  kinds: [VirtualService, DestinationRule, Gateway, ServiceEntry, Sidecar, WorkloadEntry, WorkloadGroup]
  cases: &istio
    new: ["", healthy]
    with what an analysis once left: ["status: {observedGeneration: '1'}", healthy]
- {apiVersion: networking.istio.io/v1alpha3, kinds: [EnvoyFilter], cases: *istio}
- {apiVersion: networking.istio.io/v1beta1, kinds: [ProxyConfig], cases: *istio}
- {apiVersion: security.istio.io/v1, kinds: [AuthorizationPolicy, PeerAuthentication, RequestAuthentication], cases: *istio}
- {apiVersion: telemetry.istio.io/v1, kinds: [Telemetry], cases: *istio}
- {apiVersion: extensions.istio.io/v1alpha1, kinds: [WasmPlugin], cases: *istio}

- apiVersion: pkg.crossplane.io/v1
  kinds: [Provider, Configuration, Function]
  cases:
    new: ["", progressing (no status yet)]
    working: ["status: {conditions: [Installed=True/ActivePackageRevision@2, Healthy=True/HealthyPackageRevision@2]}", healthy]
    starting:
      - "status: {conditions: [Installed=True/ActivePackageRevision@2, Healthy=False/UnhealthyPackageRevision@2 no Pod]}"
      - "progressing (Healthy=False/UnhealthyPackageRevision: no Pod)"
    a pull that is retried:
      - "status: {conditions: [Installed=False/UnpackingPackage@2 denied, Healthy=False/UnhealthyPackageRevision@2 denied]}"
      - "progressing (Healthy=False/UnhealthyPackageRevision: denied)"
    stale: ["status: {conditions: [Installed=True/ActivePackageRevision@1, Healthy=True/HealthyPackageRevision@1]}", stale]
    activated by hand: ["spec: {revisionActivationPolicy: Manual}, status: {conditions: [Installed=False/InactivePackageRevision@2]}", paused]
    paused: ["metadata: {annotations: {crossplane.io/paused: 'true'}}, status: {conditions: [Synced=False/ReconcilePaused@2]}", paused]

- apiVersion: apiextensions.crossplane.io/v1
  kinds: [CompositeResourceDefinition]
  cases:
    new: ["", progressing (no status yet)]
    working: ["spec: {}, status: {conditions: [Established=True/WatchingCompositeResource@2]}", healthy]
    its claim is not offered yet:
      - "spec: {claimNames: {kind: Db, plural: dbs}}, status: {conditions: [Established=True/WatchingCompositeResource@2]}"
      - progressing (not ready yet)
    with its claim:
      - "spec: {claimNames: {kind: Db, plural: dbs}}, status: {conditions: [Established=True/WatchingCompositeResource@2, Offered=True/WatchingCompositeResourceClaim@2]}"
      - healthy
    stale: ["spec: {}, status: {conditions: [Established=True/WatchingCompositeResource@1]}", stale]

- {apiVersion: apiextensions.crossplane.io/v1, kinds: [Composition], cases: {new: ["", healthy]}}
- {apiVersion: apiextensions.crossplane.io/v1beta1, kinds: [EnvironmentConfig], cases: {new: ["", healthy]}}
- {apiVersion: pkg.crossplane.io/v1beta1, kinds: [DeploymentRuntimeConfig, ImageConfig], cases: {new: ["", healthy]}}

- apiVersion: kubernetes.crossplane.io/v1alpha1
  kinds: [ProviderConfig]
  cases: &providerConfig
    new: ["", healthy]
    used: ["status: {users: 3}", healthy]
    of a provider that checks it: ["status: {conditions: [Ready=False/Unavailable]}", progressing (Unavailable)]
- {apiVersion: kubernetes.m.crossplane.io/v1alpha1, kinds: [ProviderConfig, ClusterProviderConfig], cases: *providerConfig}

- apiVersion: kubernetes.crossplane.io/v1alpha2
  kinds: [Object]
  cases: &managed
    new: ["spec: {forProvider: {}}", progressing (no status yet)]
    working: ["spec: {forProvider: {}}, status: {conditions: [Ready=True/Available, Synced=True/ReconcileSuccess@2]}", healthy]
    creating: ["spec: {forProvider: {}}, status: {conditions: [Ready=False/Creating@2, Synced=True/ReconcileSuccess@2]}", progressing (Creating)]
    only observed: ["spec: {forProvider: {}}, status: {conditions: [Synced=True/ReconcileSuccess@2]}", progressing (not ready yet)]
    a create that is retried:
      - "spec: {forProvider: {}}, status: {conditions: [Ready=False/Creating@2, Synced=False/ReconcileError@2 denied]}"
      - "progressing (Synced=False/ReconcileError: denied)"
    a change that is refused:
      - "spec: {forProvider: {}}, status: {conditions: [Ready=True/Available, Synced=False/ReconcileError@2 denied]}"
      - "progressing (Synced=False/ReconcileError: denied)"
    stale: ["spec: {forProvider: {}}, status: {conditions: [Ready=True/Available, Synced=True/ReconcileSuccess@1]}", stale]
    paused: ["metadata: {annotations: {crossplane.io/paused: 'true'}}, spec: {forProvider: {}}", paused]
    paused by its policies: ["spec: {forProvider: {}, managementPolicies: []}, status: {conditions: [Synced=False/ReconcilePaused@2]}", paused]
    just resumed: ["spec: {forProvider: {}}, status: {conditions: [Synced=False/ReconcilePaused@2]}", progressing (Synced=False/ReconcilePaused)]
- {apiVersion: kubernetes.m.crossplane.io/v1alpha1, kinds: [Object], cases: *managed}

- apiVersion: source.toolkit.fluxcd.io/v1
  kinds: [GitRepository, OCIRepository, Bucket, HelmRepository, HelmChart]
  cases: &flux
    new: ["status: {observedGeneration: -1}", stale]
    working: ["status: {observedGeneration: 2, conditions: [Ready=True/Succeeded@2]}", healthy]
    at work: ["status: {observedGeneration: 1, conditions: [Reconciling=True/Progressing@2 busy, Ready=Unknown/Progressing@2 busy]}", "progressing (Progressing: busy)"]
    an error that is retried:
      - "status: {observedGeneration: -1, conditions: [Reconciling=True/ProgressingWithRetry@2, Ready=False/AuthenticationFailed@2 no Secret]}"
      - "progressing (AuthenticationFailed: no Secret)"
    failed: ["status: {observedGeneration: 2, conditions: [Stalled=True/URLInvalid@2 bad, Ready=False/URLInvalid@2 bad]}", "failed (URLInvalid: bad)"]
    stale: ["status: {observedGeneration: 1, conditions: [Ready=True/Succeeded@1]}", stale]
    a stale failure: ["status: {observedGeneration: 1, conditions: [Stalled=True/URLInvalid@1, Ready=False/URLInvalid@1]}", stale]
    suspended from the start: ["spec: {suspend: true}", paused]
    suspended after a failure: ["spec: {suspend: true}, status: {observedGeneration: 1, conditions: [Stalled=True/URLInvalid@1]}", paused]
- {apiVersion: kustomize.toolkit.fluxcd.io/v1, kinds: [Kustomization], cases: *flux}
- apiVersion: source.toolkit.fluxcd.io/v1
  kinds: [HelmRepository]
  cases:
    in a registry: ["spec: {type: oci}", healthy]
- {apiVersion: helm.toolkit.fluxcd.io/v2, kinds: [HelmRelease], cases: *flux}
- {apiVersion: notification.toolkit.fluxcd.io/v1, kinds: [Receiver], cases: *flux}
- {apiVersion: notification.toolkit.fluxcd.io/v1beta3, kinds: [Alert, Provider], cases: {new: ["", healthy]}}

- apiVersion: argoproj.io/v1alpha1
  kinds: [Rollout]
  cases:
    new: ["", progressing (no status yet)]
    working: ["status: {observedGeneration: '2', phase: Healthy}", healthy]
    with a hash for a generation: ["status: {observedGeneration: 5f7d9c8b6, phase: Healthy}", healthy]
    updating: ["status: {observedGeneration: '2', phase: Progressing, message: more replicas need to be updated}", "progressing (Progressing: more replicas need to be updated)"]
    failed: ["status: {observedGeneration: '2', phase: Degraded, abort: true, message: 'RolloutAborted: no'}", "failed (Degraded: RolloutAborted: no)"]
    stale: ["status: {observedGeneration: '1', phase: Healthy}", stale]
    a stale failure: ["status: {observedGeneration: '1', phase: Degraded}", stale]
    a stale pause: ["status: {observedGeneration: '1', phase: Paused}", stale]
    its workload has changed:
      - "metadata: {annotations: {rollout.argoproj.io/workload-generation: '4'}}, status: {observedGeneration: '2', workloadObservedGeneration: '3', phase: Healthy}"
      - progressing (its status is from an older generation of its workload)
    with its workload:
      - "metadata: {annotations: {rollout.argoproj.io/workload-generation: '4'}}, status: {observedGeneration: '2', workloadObservedGeneration: '4', phase: Healthy}"
      - healthy
    paused by its spec: ["spec: {paused: true}, status: {observedGeneration: '2', phase: Paused, message: manually paused}", paused]
    at a step that waits for a person:
      - >-
        spec: {strategy: {canary: {steps: [{setWeight: 10}, {pause: {}}]}}}, status: {observedGeneration: '2', phase: Paused, currentStepIndex: 1,
        controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: '2026-01-01T00:00:00Z'}]}
      - paused
    just promoted:
      - "spec: {strategy: {canary: {steps: [{pause: {}}]}}}, status: {observedGeneration: '2', phase: Paused, currentStepIndex: 0, controllerPause: true}"
      - progressing (Paused)
    at a step that ends by itself:
      - >-
        spec: {strategy: {canary: {steps: [{pause: {}}, {pause: {duration: 1m}}]}}}, status: {observedGeneration: '2', phase: Paused, message: CanaryPauseStep,
        currentStepIndex: 1, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: '2026-01-01T00:00:00Z'}]}
      - "progressing (Paused: CanaryPauseStep)"
    before a switch by hand:
      - >-
        spec: {strategy: {blueGreen: {autoPromotionEnabled: false}}},
        status: {observedGeneration: '2', phase: Paused, controllerPause: true, pauseConditions: [{reason: BlueGreenPause, startTime: '2026-01-01T00:00:00Z'}]}
      - paused
    before a timed switch:
      - >-
        spec: {strategy: {blueGreen: {autoPromotionSeconds: 30}}},
        status: {observedGeneration: '2', phase: Paused, controllerPause: true, pauseConditions: [{reason: BlueGreenPause, startTime: '2026-01-01T00:00:00Z'}]}
      - progressing (Paused)
    after an inconclusive analysis:
      - "status: {observedGeneration: '2', phase: Paused, controllerPause: true, pauseConditions: [{reason: InconclusiveAnalysisRun, startTime: '2026-01-01T00:00:00Z'}]}"
      - progressing (Paused)

- apiVersion: argoproj.io/v1alpha1
  kinds: [AnalysisRun, Experiment]
  cases:
    new: ["", progressing (no status yet)]
    running: ["status: {phase: Running}", progressing (Running)]
    working: ["status: {phase: Successful}", healthy]
    failed: ["status: {phase: Failed, message: too many errors}", "failed (Failed: too many errors)"]

- apiVersion: cert-manager.io/v1
  kinds: [Certificate]
  cases:
    new: ["", progressing (no status yet)]
    issuing: ["status: {conditions: [Issuing=True/DoesNotExist@2, Ready=False/DoesNotExist@2 no Secret]}", "progressing (DoesNotExist: no Secret)"]
    just issued: ["status: {conditions: [Issuing=False/Issued@2, Ready=False/DoesNotExist@2]}", progressing (DoesNotExist)]
    working: ["status: {conditions: [Ready=True/Ready@2]}", healthy]
    a renewal has failed: ["status: {conditions: [Ready=True/Ready@2, Issuing=False/Failed@2]}", healthy]
    failed: ["status: {failedIssuanceAttempts: 1, conditions: [Ready=False/DoesNotExist@2, Issuing=False/Failed@2 refused]}", "failed (Issuing=False/Failed: refused)"]
    stale: ["status: {conditions: [Ready=True/Ready@1]}", stale]
    a stale failure: ["status: {conditions: [Ready=False/DoesNotExist@1, Issuing=False/Failed@1]}", stale]

- apiVersion: cert-manager.io/v1
  kinds: [CertificateRequest]
  cases:
    pending: ["status: {conditions: [Approved=True/Policy, Ready=False/Pending]}", progressing (Pending)]
    working: ["status: {conditions: [Approved=True/Policy, Ready=True/Issued]}", healthy]
    failed: ["status: {conditions: [Approved=True/Policy, Ready=False/Failed]}", failed (Failed)]
    denied: ["status: {conditions: [Denied=True/Policy not this name]}", "failed (Denied=True/Policy: not this name)"]

- apiVersion: cert-manager.io/v1
  kinds: [Issuer, ClusterIssuer]
  cases:
    new: ["", progressing (no status yet)]
    working: ["status: {conditions: [Ready=True/KeyPairVerified@2]}", healthy]
    its CA is not issued yet: ["status: {conditions: [Ready=False/ErrGetKeyPair@2 no Secret]}", "progressing (ErrGetKeyPair: no Secret)"]
    stale: ["status: {conditions: [Ready=True/KeyPairVerified@1]}", stale]

- apiVersion: postgresql.cnpg.io/v1
  kinds: [Cluster]
  cases:
    new: ["", progressing (no status yet)]
    starting:
      - "status: {instances: 1, phase: Setting up primary, phaseReason: Creating x-1, conditions: [Ready=False/ClusterIsNotReady@2]}"
      - "progressing (Setting up primary: Creating x-1)"
    working:
      - >-
        spec: {instances: 3},
        status: {instances: 3, readyInstances: 3, phase: Cluster in healthy state, conditions: [Ready=True/ClusterIsReady@2, LastBackupSucceeded=False/LastBackupFailed]}
      - healthy
    just scaled up, where Ready names no generation:
      - "spec: {instances: 3}, status: {instances: 1, readyInstances: 1, phase: Cluster in healthy state, conditions: [Ready=True/ClusterIsReady]}"
      - progressing (not ready yet)
    failed:
      - "status: {phase: Cluster is unrecoverable and needs manual intervention, phaseReason: no claim, conditions: [Ready=False/ClusterIsNotReady@2]}"
      - "failed (Cluster is unrecoverable and needs manual intervention: no claim)"
    stale: ["status: {instances: 3, readyInstances: 3, phase: Cluster in healthy state, conditions: [Ready=True/ClusterIsReady@1]}", stale]
    hibernated:
      - >-
        metadata: {annotations: {cnpg.io/hibernation: 'on'}},
        status: {instances: 3, phase: Cluster in healthy state, conditions: [Ready=True/ClusterIsReady@2, cnpg.io/hibernation=True/Hibernated]}
      - paused
    just woken:
      - >-
        metadata: {annotations: {cnpg.io/hibernation: 'off'}}, spec: {instances: 3},
        status: {instances: 3, phase: Cluster in healthy state, conditions: [Ready=True/ClusterIsReady@2, cnpg.io/hibernation=True/Hibernated]}
      - progressing (not ready yet)
    fenced: ["metadata: {annotations: {cnpg.io/fencedInstances: '[\"*\"]'}}", paused]
    left alone: ["metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}", paused]
    before a switchover by hand: ["status: {phase: Waiting for user action, conditions: [Ready=False/ClusterIsNotReady@2]}", paused]

- apiVersion: postgresql.cnpg.io/v1
  kinds: [Database, DatabaseRole, Publication, Subscription]
  cases:
    new: ["", progressing (no status yet)]
    working: ["status: {observedGeneration: 2, applied: true}", healthy]
    an error that is retried: ["status: {applied: false, message: no such role}", "progressing (not applied: no such role)"]
    a change that is refused: ["status: {observedGeneration: 1, applied: false, message: no such role}", "progressing (its status is from an older generation: no such role)"]
    stale: ["status: {observedGeneration: 1, applied: true}", stale]
    in a replica cluster: ["status: {message: waiting for the cluster to become primary}", paused]

- apiVersion: postgresql.cnpg.io/v1
  kinds: [Backup]
  cases:
    running: ["status: {phase: running}", progressing (running)]
    working: ["status: {phase: completed}", healthy]
    failed: ["status: {phase: failed, error: no bucket}", "failed (failed: no bucket)"]

- apiVersion: postgresql.cnpg.io/v1
  kinds: [Pooler]
  cases:
    new: ["", progressing (no status yet)]
    working: ["status: {phase: active, instances: 1}", healthy]
    of an older operator: ["status: {instances: 1}", healthy]
    without its cluster: ["status: {phase: inactive, phaseReason: no cluster}", "progressing (inactive: no cluster)"]
    failed: ["status: {phase: failed, phaseReason: no image}", "failed (failed: no image)"]
    invalid: ["status: {phase: active, error: bad name}", "failed (invalid: bad name)"]
    paused: ["spec: {pgbouncer: {paused: true}}, status: {phase: paused}", paused]

- apiVersion: postgresql.cnpg.io/v1
  kinds: [ScheduledBackup]
  cases:
    new: ["", healthy]
    failed: ["status: {error: bad schedule}", "failed (Failed: bad schedule)"]
    suspended: ["spec: {suspend: true}", paused]

- apiVersion: external-secrets.io/v1
  kinds: [ExternalSecret]
  cases: &synced
    new: ["spec: {}", progressing (no status yet)]
    working: ["spec: {}, status: {syncedResourceVersion: 2-abc, conditions: [Ready=True/SecretSynced]}", healthy]
    an error that is retried:
      - "spec: {}, status: {syncedResourceVersion: 2-abc, conditions: [Ready=False/SecretSyncedError could not get secret data from provider]}"
      - "progressing (SecretSyncedError: could not get secret data from provider)"
    stale: ["spec: {}, status: {syncedResourceVersion: 1-abc, conditions: [Ready=True/SecretSynced]}", stale]
- {apiVersion: external-secrets.io/v1alpha1, kinds: [PushSecret], cases: *synced}
- apiVersion: external-secrets.io/v1
  kinds: [ExternalSecret]
  cases:
    created once: ["spec: {refreshPolicy: CreatedOnce}, status: {syncedResourceVersion: 1-abc, conditions: [Ready=True/SecretSynced]}", healthy]
    never refreshed: ["spec: {refreshInterval: '0'}, status: {syncedResourceVersion: 1-abc, conditions: [Ready=True/SecretSynced]}", healthy]
    refreshed at a change:
      - "spec: {refreshPolicy: OnChange, refreshInterval: 0s}, status: {syncedResourceVersion: 1-abc, conditions: [Ready=True/SecretSynced]}"
      - stale

- apiVersion: external-secrets.io/v1
  kinds: [SecretStore, ClusterSecretStore]
  cases: &store
    new: ["", progressing (no status yet)]
    working: ["status: {conditions: [Ready=True/Valid]}", healthy]
    an error that is retried: ["status: {conditions: [Ready=False/InvalidProviderConfig unable to create client]}", "progressing (InvalidProviderConfig: unable to create client)"]
- {apiVersion: external-secrets.io/v1alpha1, kinds: [ClusterPushSecret], cases: *store}
- apiVersion: external-secrets.io/v1
  kinds: [ClusterExternalSecret]
  cases:
    working: ["status: {conditions: [{type: Ready, status: 'True'}]}", healthy]
    an error that is retried:
      - "status: {conditions: [{type: Ready, status: 'False', message: one or more namespaces failed}]}"
      - "progressing (Ready=False: one or more namespaces failed)"
