# Prometheus rules for sync-agent. SyncAgentDown expects the scrape job to be named sync-agent.
groups:
  - name: sync-agent
    rules:
      - alert: SyncAgentDown
        expr: up{job="sync-agent"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See systemctl status sync-agent."

      - alert: SyncAgentStuck
        expr: sync_agent_healthy == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} has stopped, or some of its work makes no progress. agent status gives the cause."

      - alert: SyncAgentNotArriving
        expr: sync_agent_fault == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Work of {{ $labels.job_name }} is not arriving ({{ $labels.kind }}). agent status names it, with the reason."

      - alert: SyncAgentBehind
        expr: |
          sync_agent_oldest_change_age_seconds > 6 * 3600
          unless ignoring (state) max_over_time(sync_agent_state{state="waiting"}[6h]) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A change of {{ $labels.job_name }} has waited more than six hours. See agent status."

      - alert: SyncAgentFilesFailing
        expr: sync_agent_failed_files > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Paths of {{ $labels.job_name }} keep failing. agent status --failed lists causes and cures."

      - alert: SyncAgentScanOverdue
        # A job that has never finished a scan is given a day from the agent's start.
        expr: |
          time() - sync_agent_last_scan_timestamp_seconds > 26 * 3600
          and ignoring (job_name) (time() - sync_agent_start_time_seconds > 26 * 3600)
          or time() - (sync_agent_last_scan_timestamp_seconds > 0) > 26 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has not finished a scan for more than a day. See agent status."

      - alert: SyncAgentRequestsFailing
        # Errors of the kind "file" include answers that were asked for, such as "not found".
        expr: |
          sum without (kind) (rate(sync_agent_request_errors_total{kind!="file"}[10m]))
          / rate(sync_agent_requests_total[10m]) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "More than a fifth of the requests of {{ $labels.job_name }} fail. Try agent check."

      - alert: SyncAgentDeletionsHeld
        expr: sync_agent_held_deletions > 0
        labels: {severity: warning}
        annotations:
          summary: "Deletions of {{ $labels.job_name }} are held. agent status says why, and what to do."

      - alert: SyncAgentOverwritesHeld
        expr: sync_agent_held_overwrites > 0
        labels: {severity: critical}
        annotations:
          summary: "Many old files of {{ $labels.job_name }} have been rewritten, and their replacement is held. See agent status."

      - alert: SyncAgentMassChange
        # The label "moment" is there if the job's catalog has one.
        expr: |
          sync_agent_last_good_timestamp_seconds and ignoring (moment) sync_agent_mass_change == 1
          or ignoring (moment) sync_agent_mass_change == 1
        labels: {severity: critical}
        annotations:
          summary: >-
            Many files of {{ $labels.job_name }} have been deleted or rewritten.
            {{ with $labels.moment }}The last good moment is --at {{ . }} for agent restore. {{ end }}See agent status.

      - alert: SyncAgentOutOfWatches
        expr: sync_agent_polled_directories > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.job_name }} polls some directories. agent status names the limit to raise."
