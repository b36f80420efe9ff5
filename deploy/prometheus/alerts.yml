# Alert rules for Kwit, scraped under the job name `kwit`.
# Every node reports the same gauges, hence `max`; counters are each node's own, hence `sum`.
groups:
  - name: kwit
    rules:
      - alert: KwitDown
        expr: absent(up{job="kwit"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Kwit node answers, so nothing is sent and no deadline is watched.
      - alert: KwitDeadlineMissed
        expr: max by (environment, channel) (kwit_deadlines_missed) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Undelivered invoices are past their legal deadline.
      - alert: KwitDeadlineAtRisk
        expr: max by (environment, channel) (kwit_deadlines_at_risk{within="6h"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Undelivered invoices are due within six hours.
      - alert: KwitCareNeeded
        expr: max by (environment, kind) (kwit_care_entries) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The care list has entries.
      - alert: KwitCredentialRefused
        expr: max by (environment) (kwit_credentials{status="refused"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A network refuses a credential, so its invoices are blocked.
      - alert: KwitCredentialExpiring
        expr: min by (environment, client, credential) (kwit_credential_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: A certificate expires within two weeks.
      - alert: KwitBreakerOpen
        expr: max by (environment, channel, egress) (kwit_breaker_open) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A network does not answer.
      - alert: KwitThrottled
        expr: sum by (environment, channel, context, group) (increase(kwit_network_calls_total{answer="throttled"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A network answered 429. Other software may be using the same quota.
      - alert: KwitLongPause
        expr: max by (environment, channel, context, group) (kwit_quota_pause_seconds) > 300
        labels: {severity: warning}
        annotations:
          summary: A Retry-After has more than five minutes to run.
      - alert: KwitQuotaNearlyFull
        expr: max by (environment, channel, context, group) (kwit_quota_used{window="3600"} / kwit_quota_usable{window="3600"}) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An hourly quota is nine tenths full.
      - alert: KwitBacklogLong
        expr: max by (environment, client, channel, context) (kwit_backlog_drain_seconds) > 6 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A backlog needs more than six hours to drain.
      - alert: KwitVerdictsSlow
        expr: max by (environment) (kwit_queue_age_seconds{queue="status"}) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An invoice has waited half an hour for its verdict.
      - alert: KwitUnknownOutcomes
        expr: sum by (environment, channel) (increase(kwit_outcomes_total{outcome="unknown"}[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Replies to sends are being lost.
      - alert: KwitWebhooksBehind
        expr: max by (environment) (kwit_queue_age_seconds{queue="webhook"}) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An event has waited an hour for its webhook.
