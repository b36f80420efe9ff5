# Half an hour in which all is well, and then half an hour in which nothing is.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="kwit"}', values: '1x30 0x30'}
      - {series: 'kwit_deadlines_missed', values: '0x30 2x30'}
      - {series: 'kwit_deadlines_at_risk{within="6h"}', values: '0x30 1x30'}
      - {series: 'kwit_care_entries{kind="blocked"}', values: '0x30 3x30'}
      - {series: 'kwit_credentials{status="refused"}', values: '0x30 1x30'}
      - {series: 'kwit_credential_expiry_timestamp_seconds', values: '9000000x30 900000x30'}
      - {series: 'kwit_breaker_open', values: '0x30 1x30'}
      - {series: 'kwit_quota_pause_seconds', values: '30x30 3000x30'}
      - {series: 'kwit_quota_used{window="3600"}', values: '80x30 160x30'}
      - {series: 'kwit_quota_usable{window="3600"}', values: '162x30 162x30'}
      - {series: 'kwit_backlog_drain_seconds', values: '600x30 90000x30'}
      - {series: 'kwit_queue_age_seconds{queue="status"}', values: '60x30 2000x30'}
      - {series: 'kwit_queue_age_seconds{queue="webhook"}', values: '5x30 4000x30'}
      - {series: 'kwit_network_calls_total{answer="throttled"}', values: '2x30 2+1x30'}
      - {series: 'kwit_outcomes_total{outcome="unknown"}', values: '2x30 2+1x30'}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 30m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="KwitDown"}', value: 1}
          - {labels: '{alertname="KwitDeadlineMissed"}', value: 1}
          - {labels: '{alertname="KwitDeadlineAtRisk"}', value: 1}
          - {labels: '{alertname="KwitCareNeeded"}', value: 1}
          - {labels: '{alertname="KwitCredentialRefused"}', value: 1}
          - {labels: '{alertname="KwitCredentialExpiring"}', value: 1}
          - {labels: '{alertname="KwitBreakerOpen"}', value: 1}
          - {labels: '{alertname="KwitThrottled"}', value: 1}
          - {labels: '{alertname="KwitLongPause"}', value: 1}
          - {labels: '{alertname="KwitQuotaNearlyFull"}', value: 1}
          - {labels: '{alertname="KwitBacklogLong"}', value: 1}
          - {labels: '{alertname="KwitVerdictsSlow"}', value: 1}
          - {labels: '{alertname="KwitUnknownOutcomes"}', value: 1}
          - {labels: '{alertname="KwitWebhooksBehind"}', value: 1}
