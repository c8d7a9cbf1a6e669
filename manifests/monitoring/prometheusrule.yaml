# The spec is alerts.yaml, and a test keeps the two equal.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: templet
  namespace: templet-system
  labels:
    app.kubernetes.io/name: templet
spec:
  groups:
    - name: templet
      rules:
        - alert: TempletNoLeader
          expr: absent(templet_leader == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No templet replica is leading, so nothing is applied and every output is frozen.
            description: Check the Pods and the Lease in templet-system, and that Prometheus still scrapes them.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetnoleader
        - alert: TempletOutputsStalled
          expr: max by (job) (templet_output_oldest_pending_seconds) > 30
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: A change has waited {{ $value | humanizeDuration }} to reach status.outputs.
            description: Search the leader's log for "Could not write outputs"; it names the instance and the API server's answer.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetoutputsstalled
        # Below 100 refreshes, a single slow one would miss the objective.
        - alert: TempletOutputsSlow
          expr: |
            sum by (job) (rate(templet_output_refresh_latency_seconds_bucket{le="0.1"}[10m]))
              / sum by (job) (rate(templet_output_refresh_latency_seconds_count[10m])) < 0.99
            and sum by (job) (increase(templet_output_refresh_latency_seconds_count[10m])) >= 100
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Only {{ $value | humanizePercentage }} of output refreshes take 100 ms or less.
            description: If status writes are slow, look at the API server and etcd. If the outputs queue waits, raise --output-workers or the CPU request.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetoutputsslow
        - alert: TempletOutputsUnresolved
          expr: max by (job, template_namespace, template) (templet_outputs_unresolved_instances) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} instances of {{ $labels.template_namespace }}/{{ $labels.template }} have unresolved outputs."
            description: Read their OutputsResolved condition. Fix the source or the path, or give the field a default.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetoutputsunresolved
        # Not forbidden: that state is normal under per-namespace RBAC.
        - alert: TempletWatchBroken
          expr: max by (job) (templet_informers{state="broken"}) > 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $value }} watches are broken, so the outputs and parameters behind them are stale."
            description: The instances' conditions name the kind. Check its CRD, conversion webhook or APIService.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetwatchbroken
        # Bad health and held prunes have alerts of their own, so that one cause fires one alert.
        - alert: TempletInstancesFailing
          expr: max by (job, reason) (templet_instances{phase="Failed", reason!~"Unhealthy|HealthTimeout|PruneHeld"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} instances are failing with {{ $labels.reason }}."
            description: kubectl get templet -A -o wide shows each one's message.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetinstancesfailing
        - alert: TempletInstancesUnhealthy
          expr: max by (job, reason) (templet_instances_health{reason=~"Unhealthy|HealthTimeout"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} instances have Healthy=False with {{ $labels.reason }}."
            description: Their Healthy condition names the objects, each with its own reason.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetinstancesunhealthy
        - alert: TempletKindNotServed
          expr: max by (job, template_namespace, template, kind, reason) (templet_kinds{reason!="Served"}) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} is not served as {{ $labels.template_namespace }}/{{ $labels.template }} asks: {{ $labels.reason }}."
            description: The Template's condition KindServed says what is in the way.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetkindnotserved
        - alert: TempletRolloutStopped
          expr: max by (job, template_namespace, template, phase) (templet_rollouts{phase=~"Paused|RollingBack|RolledBack"}) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "The rollout of {{ $labels.template_namespace }}/{{ $labels.template }} is {{ $labels.phase }}."
            description: templet status names the instance that failed. Fix or revert the Template.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetrolloutstopped
        - alert: TempletPlanAwaitsApproval
          expr: max by (job, template_namespace, template) (templet_rollouts{phase="AwaitingApproval"}) > 0
          for: 1h
          labels:
            severity: info
          annotations:
            summary: "The plan of {{ $labels.template_namespace }}/{{ $labels.template }} has waited for an hour."
            description: Read it with templet approve, and approve it or revert the edit.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetplanawaitsapproval
        - alert: TempletPruneHeld
          expr: max by (job, template_namespace, template) (templet_held_prunes) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} instances of {{ $labels.template_namespace }}/{{ $labels.template }} hold a prune that awaits consent."
            description: See what is held and why with templet approve. Undo the edit, or approve the deletions.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetpruneheld
        # Kubernetes' own components serve these names too; the join keeps templet's.
        - alert: TempletQueueBacklog
          expr: max by (job, name) (workqueue_depth and on (job, instance) templet_leader) > 100
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} items are waiting in the {{ $labels.name }} queue."
            description: A falling depth is a large rollout. Otherwise find the slow step on the dashboard, and raise its workers.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetqueuebacklog
        - alert: TempletAPIErrors
          expr: |
            sum by (job) (rate(rest_client_requests_total{code=~"5..|429|<error>"}[5m]) and on (job, instance) templet_leader)
              / sum by (job) (rate(rest_client_requests_total[5m]) and on (job, instance) templet_leader) > 0.05
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value | humanizePercentage }} of templet's API requests fail."
            description: For 429, check API Priority and Fairness. For 5xx, check the API server, etcd and admission webhooks.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetapierrors
        - alert: TempletPanics
          expr: sum by (job) (increase(templet_panics_total[15m])) > 0
          labels:
            severity: warning
          annotations:
            summary: templet recovered from a panic.
            description: This is a bug. Report it with the stack from the leader's log.
            runbook_url: https://github.com/templet-io/templet/blob/main/docs/monitoring.md#templetpanics
