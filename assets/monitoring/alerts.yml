# Prometheus alert rules, for a scrape job named slurmfrag.
# During an outage the figures are the last good ones, so the rules on them also ask for slurmfrag_up.
groups:
  - name: slurmfrag
    rules:
      - alert: SlurmfragDown
        expr: up{job="slurmfrag"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "slurmfrag on {{ $labels.instance }} cannot be scraped."

      - alert: SlurmNotAnswering
        expr: slurmfrag_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Slurm gives no node list. /healthz on {{ $labels.instance }} has the cause."

      # A source that PrivateData hides is 0 too. Leave it out here, as with {source!="reservations"}.
      - alert: SlurmCommandFailing
        expr: slurmfrag_source_up == 0 and on (instance) slurmfrag_up == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The command for {{ $labels.source }} fails, so what it tells is unknown."

      - alert: SlurmRecordsUnreadable
        expr: slurmfrag_skipped_records > 0 and on (instance) slurmfrag_up == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records in {{ $labels.source }} cannot be read, so the figures leave them out."

      - alert: SlurmGpusStranded
        expr: |
          sum without (class) (slurmfrag_partition_gpus{class="stranded"})
            / sum without (class) (slurmfrag_partition_gpus) > 0.15
          and slurmfrag_partition_demand_gpus > 0
          and on (instance) slurmfrag_up == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the GPUs in {{ $labels.partition }} are stranded while jobs wait."

      - alert: SlurmGpusIdleBehindLimits
        expr: |
          sum without (cause) (slurmfrag_partition_usable_gpus_by_cause{cause="limits"})
            / sum without (class) (slurmfrag_partition_gpus) > 0.15
          and on (instance) slurmfrag_up == 1
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the GPUs in {{ $labels.partition }} are idle while jobs wait for a limit or a license."

      - alert: SlurmGpusIdleWhileJobsWait
        expr: |
          sum without (cause) (slurmfrag_partition_usable_gpus_by_cause{cause="shape"})
            / sum without (class) (slurmfrag_partition_gpus) > 0.25
          and on (instance) slurmfrag_up == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the GPUs in {{ $labels.partition }} are usable, but not by the jobs that wait."

      - alert: SlurmNodesOut
        expr: |
          sum without (state) (slurmfrag_cluster_nodes{state=~"down|drain|fail.*"})
            / sum without (state) (slurmfrag_cluster_nodes) > 0.1
          and on (instance) slurmfrag_up == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the nodes are down, drained or failing."

      - alert: SlurmAgentQueueLong
        expr: slurmfrag_scheduler_agent_queue_length >= 1000 and on (instance) slurmfrag_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages to nodes wait to be sent."

      - alert: SlurmDatabaseBehind
        expr: slurmfrag_scheduler_dbd_agent_queue_length >= 1000 and on (instance) slurmfrag_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} accounting records wait for slurmdbd."
