# For promtool test rules. Each alert must fire for the job that is named after it, and for no other.
rule_files: [../../../configs/service/alerts.yaml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: 'up{job="sync-agent",instance="down"}', values: 0x400}
      - {series: 'up{job="sync-agent",instance="well"}', values: 1x400}
      - {series: 'sync_agent_start_time_seconds', values: 0x400}
      - {series: 'sync_agent_healthy{job_name="stuck"}', values: 0x400}
      - {series: 'sync_agent_healthy{job_name="well"}', values: 1x400}
      - {series: 'sync_agent_fault{job_name="overdue",kind="files_overdue"}', values: 1x400}
      - {series: 'sync_agent_fault{job_name="well",kind="files_overdue"}', values: 0x400}
      - {series: 'sync_agent_oldest_change_age_seconds{job_name="behind"}', values: 0+300x400}
      - {series: 'sync_agent_failed_files{job_name="behind"}', values: 0x400}
      - {series: 'sync_agent_failed_files{job_name="failing"}', values: 1x400}
      - {series: 'sync_agent_state{job_name="behind",state="waiting"}', values: 0x400}
      - {series: 'sync_agent_oldest_change_age_seconds{job_name="nightly"}', values: 0+300x400}
      - {series: 'sync_agent_failed_files{job_name="nightly"}', values: 0x400}
      - {series: 'sync_agent_state{job_name="nightly",state="waiting"}', values: 1x320 0x80}
      - {series: 'sync_agent_last_scan_timestamp_seconds{job_name="never scanned"}', values: 0x400}
      - {series: 'sync_agent_last_scan_timestamp_seconds{job_name="scanned once"}', values: 1x400}
      - {series: 'sync_agent_last_scan_timestamp_seconds{job_name="well"}', values: 0+300x400}
      - {series: 'sync_agent_requests_total{job_name="refused"}', values: 0+100x400}
      - {series: 'sync_agent_request_errors_total{job_name="refused",kind="throttled"}', values: 0+50x400}
      - {series: 'sync_agent_requests_total{job_name="well"}', values: 0+100x400}
      - {series: 'sync_agent_request_errors_total{job_name="well",kind="file"}', values: 0+50x400}
      - {series: 'sync_agent_request_errors_total{job_name="well",kind="passing"}', values: 0+1x400}
      - {series: 'sync_agent_held_deletions{job_name="held"}', values: 500x400}
      - {series: 'sync_agent_held_deletions{job_name="well"}', values: 0x400}
      - {series: 'sync_agent_held_overwrites{job_name="held"}', values: 500x400}
      - {series: 'sync_agent_held_overwrites{job_name="well"}', values: 0x400}
      - {series: 'sync_agent_mass_change{job_name="damaged"}', values: 1x400}
      - {series: 'sync_agent_last_good_timestamp_seconds{job_name="damaged",moment="2027-01-02T14:00:07.001Z"}', values: 1x400}
      - {series: 'sync_agent_mass_change{job_name="no catalog"}', values: 1x400}
      - {series: 'sync_agent_mass_change{job_name="renamed"}', values: 0x400}
      - {series: 'sync_agent_last_good_timestamp_seconds{job_name="renamed",moment="2027-01-02T14:00:07.001Z"}', values: 1x400}
      - {series: 'sync_agent_polled_directories{job_name="polling"}', values: 3x400}
    alert_rule_test:
      - alertname: SyncAgentMassChange
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, job_name: damaged, moment: "2027-01-02T14:00:07.001Z"}
            exp_annotations:
              summary: >-
                Many files of damaged have been deleted or rewritten.
                The last good moment is --at 2027-01-02T14:00:07.001Z for agent restore. See agent status.
          - exp_labels: {severity: critical, job_name: no catalog}
            exp_annotations:
              summary: Many files of no catalog have been deleted or rewritten. See agent status.
    promql_expr_test:
      - expr: count by (alertname, job_name, instance) (ALERTS{alertstate="firing"})
        eval_time: 28h
        exp_samples:
          - {value: 1, labels: '{alertname="SyncAgentDown",instance="down"}'}
          - {value: 1, labels: '{alertname="SyncAgentStuck",job_name="stuck"}'}
          - {value: 1, labels: '{alertname="SyncAgentNotArriving",job_name="overdue"}'}
          - {value: 1, labels: '{alertname="SyncAgentBehind",job_name="behind"}'}
          - {value: 1, labels: '{alertname="SyncAgentFilesFailing",job_name="failing"}'}
          - {value: 1, labels: '{alertname="SyncAgentScanOverdue",job_name="never scanned"}'}
          - {value: 1, labels: '{alertname="SyncAgentScanOverdue",job_name="scanned once"}'}
          - {value: 1, labels: '{alertname="SyncAgentRequestsFailing",job_name="refused"}'}
          - {value: 1, labels: '{alertname="SyncAgentDeletionsHeld",job_name="held"}'}
          - {value: 1, labels: '{alertname="SyncAgentOverwritesHeld",job_name="held"}'}
          - {value: 1, labels: '{alertname="SyncAgentMassChange",job_name="damaged"}'}
          - {value: 1, labels: '{alertname="SyncAgentMassChange",job_name="no catalog"}'}
          - {value: 1, labels: '{alertname="SyncAgentOutOfWatches",job_name="polling"}'}
      - expr: ALERTS{alertname=~"SyncAgentBehind|SyncAgentScanOverdue"}
        eval_time: 5h
        exp_samples: []
