# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a restart passes quietly, a lasting outage does not
    interval: 1m
    input_series:
      - {series: 'up{job="slurmfrag",instance="a"}', values: 1 0 0 1 0x10}
      - {series: 'slurmfrag_up{instance="b"}', values: 1 0 0 1 0x10}
    alert_rule_test:
      - {eval_time: 7m, alertname: SlurmfragDown}
      - {eval_time: 7m, alertname: SlurmNotAnswering}
      - eval_time: 10m
        alertname: SlurmfragDown
        exp_alerts:
          - exp_labels: {severity: warning, job: slurmfrag, instance: a}
            exp_annotations: {summary: slurmfrag on a cannot be scraped.}
      - eval_time: 10m
        alertname: SlurmNotAnswering
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: Slurm gives no node list. /healthz on b has the cause.}

  - name: stranded GPUs matter only when there are many, jobs wait and the figures are current
    interval: 1m
    input_series:
      - {series: 'slurmfrag_up{instance="a"}', values: 1x70 0x10}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="busy",class="stranded"}', values: 12x80}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="busy",class="used"}', values: 36x80}
      - {series: 'slurmfrag_partition_demand_gpus{instance="a",partition="busy"}', values: 8x80}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="calm",class="stranded"}', values: 12x80}
      - {series: 'slurmfrag_partition_demand_gpus{instance="a",partition="calm"}', values: 0x80}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="tidy",class="stranded"}', values: 1x80}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="tidy",class="used"}', values: 47x80}
      - {series: 'slurmfrag_partition_demand_gpus{instance="a",partition="tidy"}', values: 8x80}
    alert_rule_test:
      - {eval_time: 50m, alertname: SlurmGpusStranded}
      - eval_time: 65m
        alertname: SlurmGpusStranded
        exp_alerts:
          - exp_labels: {severity: info, instance: a, partition: busy}
            exp_annotations: {summary: 25% of the GPUs in busy are stranded while jobs wait.}
      - {eval_time: 75m, alertname: SlurmGpusStranded}

  - name: usable GPUs that stay idle matter only when there are many, jobs wait and the figures are current
    interval: 1m
    input_series:
      - {series: 'slurmfrag_up{instance="a"}', values: 1x400 0x50}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="capped",class="usable"}', values: 10x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="capped",class="used"}', values: 30x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="capped",cause="limits"}', values: 10x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="scattered",class="usable"}', values: 20x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="scattered",class="used"}', values: 20x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="scattered",cause="shape"}', values: 20x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="quiet",class="usable"}', values: 20x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="quiet",class="used"}', values: 20x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="quiet",cause="limits"}', values: 0x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="quiet",cause="shape"}', values: 0x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="quiet",cause="no_demand"}', values: 20x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="mild",class="usable"}', values: 20x450}
      - {series: 'slurmfrag_partition_gpus{instance="a",partition="mild",class="used"}', values: 20x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="mild",cause="limits"}', values: 4x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="mild",cause="shape"}', values: 8x450}
      - {series: 'slurmfrag_partition_usable_gpus_by_cause{instance="a",partition="mild",cause="no_demand"}', values: 8x450}
    alert_rule_test:
      - {eval_time: 110m, alertname: SlurmGpusIdleBehindLimits}
      - {eval_time: 350m, alertname: SlurmGpusIdleWhileJobsWait}
      - eval_time: 125m
        alertname: SlurmGpusIdleBehindLimits
        exp_alerts:
          - exp_labels: {severity: info, instance: a, partition: capped}
            exp_annotations: {summary: 25% of the GPUs in capped are idle while jobs wait for a limit or a license.}
      - eval_time: 365m
        alertname: SlurmGpusIdleWhileJobsWait
        exp_alerts:
          - exp_labels: {severity: info, instance: a, partition: scattered}
            exp_annotations: {summary: "50% of the GPUs in scattered are usable, but not by the jobs that wait."}
      - {eval_time: 410m, alertname: SlurmGpusIdleBehindLimits}
      - {eval_time: 410m, alertname: SlurmGpusIdleWhileJobsWait}

  - name: trouble on one cluster beside a healthy one
    interval: 1m
    input_series:
      - {series: 'slurmfrag_up{instance="a"}', values: 1x40}
      - {series: 'slurmfrag_source_up{instance="a",source="sdiag"}', values: 0x40}
      - {series: 'slurmfrag_skipped_records{instance="a",source="nodes"}', values: 2x40}
      - {series: 'slurmfrag_cluster_nodes{instance="a",state="drain"}', values: 1x40}
      - {series: 'slurmfrag_cluster_nodes{instance="a",state="down"}', values: 1x40}
      - {series: 'slurmfrag_cluster_nodes{instance="a",state="mixed"}', values: 8x40}
      - {series: 'slurmfrag_scheduler_agent_queue_length{instance="a"}', values: 1500x40}
      - {series: 'slurmfrag_scheduler_dbd_agent_queue_length{instance="a"}', values: 4000x40}
      - {series: 'slurmfrag_up{instance="b"}', values: 1x40}
      - {series: 'slurmfrag_source_up{instance="b",source="sdiag"}', values: 1x40}
      - {series: 'slurmfrag_skipped_records{instance="b",source="nodes"}', values: 0x40}
      - {series: 'slurmfrag_cluster_nodes{instance="b",state="drain"}', values: 1x40}
      - {series: 'slurmfrag_cluster_nodes{instance="b",state="idle"}', values: 19x40}
      - {series: 'slurmfrag_scheduler_agent_queue_length{instance="b"}', values: 3x40}
      - {series: 'slurmfrag_scheduler_dbd_agent_queue_length{instance="b"}', values: 3x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: SlurmCommandFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: sdiag}
            exp_annotations: {summary: "The command for sdiag fails, so what it tells is unknown."}
      - eval_time: 35m
        alertname: SlurmRecordsUnreadable
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: nodes}
            exp_annotations: {summary: "2 records in nodes cannot be read, so the figures leave them out."}
      - eval_time: 35m
        alertname: SlurmNodesOut
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "20% of the nodes are down, drained or failing."}
      - eval_time: 35m
        alertname: SlurmAgentQueueLong
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 1500 messages to nodes wait to be sent.}
      - eval_time: 35m
        alertname: SlurmDatabaseBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 4000 accounting records wait for slurmdbd.}
