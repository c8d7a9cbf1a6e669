# The built-in checks of widely used kinds. The first row that fits an object judges it, unless its Template has a check.
#
#   groups, kinds  A leading * matches any text.
#   when           The row fits only the objects for which this is true.
#   paused         Stopped on purpose. spec.paused, spec.suspend and Crossplane's annotation are known for every kind.
#   failed         It will not mend without a change. An error that the controller retries is no failure.
#   healthy        It works. Unless it is a constant, this and `failed` wait for status.observedGeneration.
#   blame          The conditions that best give the cause, ahead of the usual order.
#   reason         The cause in fixed words, for a kind that gives it outside its conditions. It is shown even beside a Secret.
#   message        The cause in the controller's own words.
#
# Expressions see the object as `self`. `conditions` lists its conditions as "Type=Status" and as "Type=Status/Reason",
# without those of an older generation. `parts` lists those of its listeners, parents or ancestors in the same way.

- project: Gateway API
  groups: [gateway.networking.k8s.io]
  kinds: [GatewayClass]
  failed: sets.intersects(conditions, ['Accepted=False/InvalidParameters', 'Accepted=False/Unsupported', 'Accepted=False/UnsupportedVersion'])
  healthy: >-
    'Accepted=True' in conditions

- project: Gateway API
  groups: [gateway.networking.k8s.io]
  kinds: [Gateway, ListenerSet]
  # ListenersNotValid is left out: a listener's certificate may be on its way.
  failed: >-
    sets.intersects(conditions,
      ['Accepted=False/Invalid', 'Accepted=False/InvalidParameters', 'Accepted=False/UnsupportedAddress', 'Accepted=False/NotAllowed'])
  healthy: >-
    'Programmed=True' in conditions && !('Accepted=False' in conditions) &&
    !sets.intersects(parts, ['Accepted=False', 'Programmed=False', 'ResolvedRefs=False', 'Conflicted=True'])
  blame: [Accepted=False, ResolvedRefs=False]

- project: Gateway API
  groups: [gateway.networking.k8s.io]
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  failed: >-
    sets.intersects(parts, ['Accepted=False/UnsupportedValue', 'Accepted=False/IncompatibleFilters',
      'Accepted=False/NotAllowedByListeners', 'Accepted=False/NoMatchingListenerHostname'])
  # Each parent answers for itself, so a route without one gets no answer.
  healthy: >-
    self.spec.?parentRefs.orValue([]).all(ref, self.status.parents.exists(parent,
      parent.parentRef.name == ref.name && parent.parentRef.?kind.orValue('Gateway') == ref.?kind.orValue('Gateway') &&
      parent.parentRef.?namespace.orValue(self.metadata.namespace) == ref.?namespace.orValue(self.metadata.namespace) &&
      parent.conditions.exists(c, c.type == 'Accepted' && c.status == 'True' &&
        c.?observedGeneration.orValue(self.metadata.generation) >= self.metadata.generation))) &&
    !sets.intersects(parts, ['Accepted=False', 'Accepted=Unknown', 'ResolvedRefs=False', 'PartiallyInvalid=True'])
  blame: [Accepted=False]

- project: Gateway API
  groups: [gateway.networking.k8s.io]
  kinds: [BackendTLSPolicy]
  failed: sets.intersects(parts, ['Accepted=False/Invalid', 'Accepted=False/Conflicted'])
  # It has no ancestor until a route uses its Service.
  healthy: >-
    (self.?status.?ancestors.orValue([]).size() == 0 || 'Accepted=True' in parts) &&
    !sets.intersects(parts, ['Accepted=False', 'ResolvedRefs=False'])

- project: Gateway API
  groups: [gateway.networking.k8s.io]
  kinds: [ReferenceGrant]
  healthy: "true"

# Istio's CRDs declare conditions, which istiod does not write by default.
- project: Istio
  groups: [networking.istio.io, security.istio.io, telemetry.istio.io, extensions.istio.io]
  kinds: ["*"]
  healthy: "true"

- project: Crossplane
  groups: [pkg.crossplane.io]
  kinds: [Provider, Configuration, Function]
  paused: self.spec.revisionActivationPolicy == 'Manual' && 'Installed=False/InactivePackageRevision' in conditions
  healthy: sets.contains(conditions, ['Installed=True', 'Healthy=True'])

- project: Crossplane
  groups: [apiextensions.crossplane.io]
  kinds: [CompositeResourceDefinition]
  healthy: >-
    'Established=True' in conditions && (!has(self.spec.claimNames) || 'Offered=True' in conditions)
  blame: [Offered=False]

- project: Crossplane
  groups: [apiextensions.crossplane.io, pkg.crossplane.io]
  kinds: [Composition, EnvironmentConfig, DeploymentRuntimeConfig, ImageConfig]
  healthy: "true"

# Its CRD declares conditions, but most providers write only a count of its users.
- project: Crossplane
  groups: ["*.crossplane.io", "*.upbound.io"]
  kinds: [ProviderConfig, ClusterProviderConfig]
  healthy: >-
    !('Ready=False' in conditions)

# A managed resource. Synced can be True before there is any Ready.
- project: Crossplane
  groups: ["*.crossplane.io", "*.upbound.io"]
  kinds: ["*"]
  when: has(self.spec.forProvider)
  paused: self.spec.managementPolicies.size() == 0 && 'Synced=False/ReconcilePaused' in conditions
  healthy: sets.contains(conditions, ['Ready=True', 'Synced=True'])

# No controller looks at it, so it keeps the CRD's default, observedGeneration: -1.
- project: Flux
  groups: [source.toolkit.fluxcd.io]
  kinds: [HelmRepository]
  when: self.spec.type == 'oci'
  healthy: "true"

- project: Flux
  groups: [notification.toolkit.fluxcd.io]
  kinds: [Alert, Provider]
  healthy: "true"

- project: Flux
  groups: ["*.toolkit.fluxcd.io"]
  kinds: [GitRepository, OCIRepository, Bucket, HelmRepository, HelmChart, Kustomization, HelmRelease, Receiver]
  failed: >-
    'Stalled=True' in conditions
  healthy: >-
    'Ready=True' in conditions && !('Reconciling=True' in conditions)

- project: Argo Rollouts
  groups: [argoproj.io]
  kinds: [Rollout]
  # A pause that waits for a person. One with a duration ends by itself, and one after an inconclusive analysis was nobody's wish.
  paused: >-
    self.status.phase == 'Paused' &&
    string(self.status.?observedGeneration.orValue(self.metadata.generation)) == string(self.metadata.generation) &&
    !(self.status.?controllerPause.orValue(false) && self.status.?pauseConditions.orValue([]).size() == 0) &&
    self.status.?pauseConditions.orValue([]).all(pause,
      pause.reason == 'CanaryPauseStep' ? !self.spec.?strategy.?canary.?steps[?self.status.?currentStepIndex.orValue(0)].?pause.?duration.hasValue() :
      pause.reason == 'BlueGreenPause' && !self.spec.strategy.blueGreen.?autoPromotionEnabled.orValue(true))
  failed: self.status.phase == 'Degraded'
  healthy: >-
    self.status.phase == 'Healthy' && (!has(self.status.workloadObservedGeneration) || self.status.workloadObservedGeneration ==
      self.metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue(self.status.workloadObservedGeneration))
  reason: "self.status.phase == 'Healthy' ? 'its status is from an older generation of its workload' : self.status.phase"
  message: self.status.message

- project: Argo Rollouts
  groups: [argoproj.io]
  kinds: [AnalysisRun, Experiment]
  failed: self.status.phase in ['Failed', 'Error', 'Inconclusive']
  healthy: self.status.phase == 'Successful'
  reason: self.status.phase
  message: self.status.message

- project: cert-manager
  groups: [cert-manager.io]
  kinds: [Certificate]
  # After a failed issuance the next try is an hour away. A certificate whose renewal has failed still works.
  failed: >-
    'Issuing=False' in conditions && !sets.intersects(conditions, ['Issuing=False/Issued', 'Ready=True'])
  healthy: >-
    'Ready=True' in conditions
  blame: [Issuing=False/Failed, Issuing=False/Denied]

- project: cert-manager
  groups: [cert-manager.io]
  kinds: [CertificateRequest]
  failed: sets.intersects(conditions, ['Ready=False/Failed', 'Ready=False/Denied', 'Denied=True', 'InvalidRequest=True'])
  healthy: >-
    'Ready=True' in conditions
  blame: [Denied=True, InvalidRequest=True]

- project: cert-manager
  groups: [cert-manager.io]
  kinds: [Issuer, ClusterIssuer]
  healthy: >-
    'Ready=True' in conditions

- project: CloudNativePG
  groups: [postgresql.cnpg.io]
  kinds: [Cluster]
  paused: >-
    self.metadata.annotations['cnpg.io/hibernation'] == 'on' ||
    self.metadata.annotations['cnpg.io/reconciliationLoop'] == 'disabled' ||
    self.metadata.annotations['cnpg.io/fencedInstances'].contains('"*"') ||
    self.status.phase == 'Waiting for user action' && 'Ready=False' in conditions
  failed: >-
    'Ready=False' in conditions && self.status.phase in ['Invalid cluster definition',
      'Cluster is unrecoverable and needs manual intervention',
      'Cluster cannot execute instance online upgrade due to missing architecture binary']
  # Ready stays True through a hibernation, and may name no generation.
  healthy: >-
    'Ready=True' in conditions && self.status.?readyInstances.orValue(0) == self.spec.instances
  reason: "self.status.phase == 'Cluster in healthy state' ? '' : self.status.phase"
  message: self.status.phaseReason

- project: CloudNativePG
  groups: [postgresql.cnpg.io]
  kinds: [Database, DatabaseRole, Publication, Subscription]
  # A replica cluster takes none of these until someone promotes it.
  paused: self.status.message == 'waiting for the cluster to become primary'
  healthy: self.status.applied
  reason: "has(self.status.message) ? 'not applied' : ''"
  message: self.status.message

- project: CloudNativePG
  groups: [postgresql.cnpg.io]
  kinds: [Backup]
  failed: self.status.phase in ['failed', 'invalid backup definition']
  healthy: self.status.phase == 'completed'
  reason: self.status.phase
  message: self.status.error

- project: CloudNativePG
  groups: [postgresql.cnpg.io]
  kinds: [Pooler]
  paused: self.spec.pgbouncer.paused
  failed: self.status.phase == 'failed' || has(self.status.error)
  # Older operators write no phase.
  healthy: "has(self.status.phase) ? self.status.phase == 'active' : self.status.instances > 0"
  reason: "has(self.status.error) ? 'invalid' : self.status.phase"
  message: "has(self.status.error) ? self.status.error : self.status.phaseReason"

- project: CloudNativePG
  groups: [postgresql.cnpg.io]
  kinds: [ScheduledBackup]
  failed: has(self.status.error)
  healthy: "true"
  message: self.status.error

# Its conditions name no generation, but syncedResourceVersion starts with one. Some are never synced a second time.
- project: External Secrets
  groups: [external-secrets.io]
  kinds: [ExternalSecret, PushSecret]
  healthy: >-
    'Ready=True' in conditions && (
      !has(self.status.syncedResourceVersion) ||
      self.status.syncedResourceVersion.startsWith(string(self.metadata.generation) + '-') ||
      self.kind == 'ExternalSecret' && (self.spec.?refreshPolicy.orValue('Periodic') == 'Periodic' ?
        duration(self.spec.refreshInterval) <= duration('0s') : self.spec.refreshPolicy == 'CreatedOnce'))
  reason: "'Ready=True' in conditions ? 'its status is from an older generation' : ''"

- project: External Secrets
  groups: [external-secrets.io]
  kinds: [SecretStore, ClusterSecretStore, ClusterExternalSecret, ClusterPushSecret]
  healthy: >-
    'Ready=True' in conditions
