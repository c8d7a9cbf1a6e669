# For promtool test rules. The cases query ALERTS, so that they need not repeat the annotations.
rule_files:
  - ../../../manifests/monitoring/alerts.yaml
tests:
  - name: a standby takes over, and later no replica leads
    interval: 1m
    input_series:
      - series: templet_leader{job="templet", instance="a"}
        values: 1x9 stale
      - series: templet_leader{job="templet", instance="b"}
        values: 0x10 1x9 0x20
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletNoLeader", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletNoLeader", alertstate="firing"})
        eval_time: 18m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletNoLeader", alertstate="firing"})
        eval_time: 24m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletNoLeader", alertstate="firing"})
        eval_time: 27m
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}
  - name: no replica is scraped
    interval: 1m
    input_series:
      - series: up{job="templet", instance="a"}
        values: 0x10
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletNoLeader", alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}
  - name: a brief stall, then a lasting one
    interval: 1m
    input_series:
      - series: templet_output_oldest_pending_seconds{job="templet", instance="a"}
        values: 0 45 0 0 0+60x10
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsStalled", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsStalled", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsStalled", alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{job="templet", severity="critical"}', value: 1}
  - name: a tenth of the refreshes are slow
    interval: 1m
    input_series:
      - series: templet_output_refresh_latency_seconds_bucket{job="templet", instance="a", le="0.1"}
        values: 0+90x40
      - series: templet_output_refresh_latency_seconds_count{job="templet", instance="a"}
        values: 0+100x40
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsSlow", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsSlow", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job="templet", severity="warning"}', value: 1}
  - name: the objective is met
    interval: 1m
    input_series:
      - series: templet_output_refresh_latency_seconds_bucket{job="templet", instance="a", le="0.1"}
        values: 0+995x40
      - series: templet_output_refresh_latency_seconds_count{job="templet", instance="a"}
        values: 0+1000x40
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsSlow", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
  - name: too few refreshes to judge
    interval: 1m
    input_series:
      - series: templet_output_refresh_latency_seconds_bucket{job="templet", instance="a", le="0.1"}
        values: 0+1x40
      - series: templet_output_refresh_latency_seconds_count{job="templet", instance="a"}
        values: 0+2x40
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsSlow", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
  - name: one Template of two stays unresolved
    interval: 1m
    input_series:
      - series: templet_outputs_unresolved_instances{job="templet", instance="a", template_namespace="platform", template="web"}
        values: 2x40
      - series: templet_outputs_unresolved_instances{job="templet", instance="a", template_namespace="platform", template="db"}
        values: 5x10 0x29
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsUnresolved", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletOutputsUnresolved", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{job="templet", template_namespace="platform", template="web", severity="warning"}', value: 1}
  - name: forbidden watches are normal, and a broken one is not
    interval: 1m
    input_series:
      - series: templet_informers{job="templet", instance="a", state="forbidden"}
        values: 3x30
      - series: templet_informers{job="templet", instance="a", state="broken"}
        values: 0x10 1x19
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletWatchBroken", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletWatchBroken", alertstate="firing"})
        eval_time: 13m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletWatchBroken", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{job="templet", severity="critical"}', value: 1}
  - name: failures outlast a change of leader
    interval: 1m
    input_series:
      - series: templet_instances{job="templet", instance="a", phase="Ready", reason="Reconciled"}
        values: 9x30
      - series: templet_instances{job="templet", instance="a", phase="Failed", reason="ApplyFailed"}
        values: 1x8 stale
      - series: templet_instances{job="templet", instance="b", phase="Failed", reason="ApplyFailed"}
        values: _x9 1x20
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesFailing", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesFailing", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{job="templet", reason="ApplyFailed", severity="warning"}', value: 1}
  - name: a long wait is no failure, and a brief illness passes
    interval: 1m
    input_series:
      - series: templet_instances{job="templet", instance="a", phase="Progressing", reason="Progressing"}
        values: 4x40
      - series: templet_instances_health{job="templet", instance="a", reason="Healthy"}
        values: 9x40
      - series: templet_instances_health{job="templet", instance="a", reason="Progressing"}
        values: 4x40
      - series: templet_instances_health{job="templet", instance="a", reason="Unhealthy"}
        values: 1x10 0x29
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesUnhealthy", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesUnhealthy", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
  - name: lasting bad health fires one alert for each reason, across a change of leader
    interval: 1m
    input_series:
      - series: templet_instances{job="templet", instance="a", phase="Failed", reason="Unhealthy"}
        values: 1x30
      - series: templet_instances{job="templet", instance="a", phase="Failed", reason="HealthTimeout"}
        values: 1x30
      - series: templet_instances_health{job="templet", instance="a", reason="Unhealthy"}
        values: 2x8 stale
      - series: templet_instances_health{job="templet", instance="b", reason="Unhealthy"}
        values: _x9 2x20
      - series: templet_instances_health{job="templet", instance="b", reason="HealthTimeout"}
        values: _x9 1x20
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesUnhealthy", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesUnhealthy", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{job="templet", reason="Unhealthy", severity="warning"}', value: 1}
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesUnhealthy", alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{job="templet", reason="Unhealthy", severity="warning"}', value: 1}
          - {labels: '{job="templet", reason="HealthTimeout", severity="warning"}', value: 1}
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletInstancesFailing", alertstate="firing"})
        eval_time: 25m
        exp_samples: []
  - name: only templet's own deep queue counts
    interval: 1m
    input_series:
      - series: templet_leader{job="templet", instance="a"}
        values: 1x60
      - series: templet_leader{job="templet", instance="b"}
        values: 0x60
      - series: workqueue_depth{job="templet", instance="a", name="apply"}
        values: 500x60
      - series: workqueue_depth{job="templet", instance="a", name="outputs"}
        values: 3x60
      - series: workqueue_depth{job="apiserver", instance="k", name="crd"}
        values: 900x60
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletQueueBacklog", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletQueueBacklog", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{job="templet", name="apply", severity="warning"}', value: 1}
  - name: conflicts and other components' errors do not count, and server errors do
    interval: 1m
    input_series:
      - series: templet_leader{job="templet", instance="a"}
        values: 1x60
      - series: templet_leader{job="templet", instance="b"}
        values: 0x60
      - series: rest_client_requests_total{job="templet", instance="a", code="200"}
        values: 0+100x60
      - series: rest_client_requests_total{job="templet", instance="a", code="409"}
        values: 0+50x60
      - series: rest_client_requests_total{job="templet", instance="a", code="503"}
        values: 0x20 0+50x39
      - series: rest_client_requests_total{job="apiserver", instance="k", code="500"}
        values: 0+100x60
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletAPIErrors", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletAPIErrors", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{job="templet", severity="warning"}', value: 1}
  - name: one panic fires at once, and clears
    interval: 1m
    input_series:
      - series: templet_panics_total{job="templet", instance="a"}
        values: 0x10 1x30
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPanics", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPanics", alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{job="templet", severity="warning"}', value: 1}
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPanics", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
  - name: a rollout that progresses does not fire, and one that has paused does
    interval: 1m
    input_series:
      - series: templet_rollouts{job="templet", instance="a", template_namespace="platform", template="web", phase="Progressing"}
        values: 1x20 stale
      - series: templet_rollouts{job="templet", instance="a", template_namespace="platform", template="web", phase="Paused"}
        values: _x21 1x20
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletRolloutStopped", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletRolloutStopped", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job="templet", template_namespace="platform", template="web", phase="Paused", severity="warning"}', value: 1}
  - name: a plan may wait for an hour
    interval: 1m
    input_series:
      - series: templet_rollouts{job="templet", instance="a", template_namespace="platform", template="web", phase="AwaitingApproval"}
        values: 1x90
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPlanAwaitsApproval", alertstate="firing"})
        eval_time: 55m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPlanAwaitsApproval", alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{job="templet", template_namespace="platform", template="web", severity="info"}', value: 1}
  - name: a held prune fires after five minutes
    interval: 1m
    input_series:
      - series: templet_held_prunes{job="templet", instance="a", template_namespace="platform", template="web"}
        values: 0x10 1x20
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPruneHeld", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletPruneHeld", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{job="templet", template_namespace="platform", template="web", severity="warning"}', value: 1}
  - name: a kind may take a moment to be served, and fires once something has been in its way for five minutes
    interval: 1m
    input_series:
      - series: templet_kinds{job="templet", instance="a", template_namespace="platform", template="db", kind="Database.example.com", reason="Pending"}
        values: 1x2 stale
      - series: templet_kinds{job="templet", instance="a", template_namespace="platform", template="db", kind="Database.example.com", reason="Served"}
        values: _x3 1x17 stale
      - series: templet_kinds{job="templet", instance="a", template_namespace="platform", template="db", kind="Database.example.com", reason="TypeChangeUnsafe"}
        values: _x21 1x20
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletKindNotServed", alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletKindNotServed", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="TempletKindNotServed", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - labels: '{job="templet", template_namespace="platform", template="db", kind="Database.example.com", reason="TypeChangeUnsafe", severity="warning"}'
            value: 1
