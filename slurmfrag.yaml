# Every key of slurmfrag's config file, switched off. Remove the `#` in front of those that you want.
# The values are the defaults, unless the comment says "example". docs/config.md is the reference.
#
# Copy this to ~/.config/slurmfrag/config.yaml, or to /etc/slurmfrag/config.yaml for a whole site.
# Keys marked [trusted] are ignored in a file in the current folder, unless --config names that file.

# --- Asking Slurm ---

# Seconds between polls.
#interval: 15
# For the site's file: no flag or user's file can poll faster than this.
#min_interval: 1
# Seconds that one Slurm command may take.
#timeout: 30
# Whose past jobs sacct is asked for: all, own or off. A user's file cannot widen the site's choice.
#accounting: all

# [trusted] Examples: the folder of Slurm's commands if they are not on PATH, and defaults for --ssh and -M.
#slurm_bin_dir: /usr/local/slurm/bin
#ssh: login1
#cluster: east
# [trusted] Example: read a running `slurmfrag serve` instead of asking Slurm.
#from: http://127.0.0.1:9817

# --- What counts as stranded ---

# What a small job needs beside each GPU or CPU. With less left on its node, an idle one is stranded.
# Memory without a unit is MiB.
#stranded:
#  cores_per_gpu: 1
#  memory_per_gpu: 4G
#  memory_per_cpu: 256M

# --- Resources ---

# The resource that is shown first: gpu, cpu, mem or a name under gres_patterns.
#default_resource: gpu

# Example: count `dcu:4` as four GPUs, rename the memory bars, and give FPGAs bars of their own.
# GPUs that Slurm calls `gpu` need no pattern. A pattern must match a whole GRES entry.
#gres_patterns:
#  gpu:
#    pattern: 'dcu:(\d+)'
#    display_name: Accelerator
#  mem:
#    display_name: RAM
#  fpga:
#    display_name: FPGA
#    used_symbol: "F"
#    free_symbol: "f"

# Example: the same choices for single partitions.
#partitions:
#  bigmem:
#    resource_type: mem
#  vision:
#    resource_type: gpu
#    gres:
#      pattern: 'npu:(\d+)'
#      display_name: NPU

# --- The log ---

#logging:
#  # Whether the dashboard and `serve` log too. `slurmfrag --log` always does.
#  enabled: false
#  output_dir: ./slurmfrag_logs
#  interval_minutes: 5
#  compress: false
#  # [trusted] Example: delete this program's logs once they are this old. Unset, all are kept.
#  keep_days: 90
#  # Example: the Python slurmfrag's key. It is accepted and deletes nothing.
#  retention_days: 7

# --- serve and metrics ---

#serve:
#  # [trusted]
#  listen: 127.0.0.1:9817
#  # A metric series for each node, and for each user.
#  per_node: false
#  per_user: false
#  # [trusted] Serve user and job names even where the cluster has PrivateData.
#  expose_names: false

# --- Your jobs ---

# [trusted] Run this instead of ringing the bell when a job of yours starts, fails, is preempted or
# nears its time limit. It gets SLURMFRAG_MESSAGE and other details in its environment.
#notify_command: sh -c 'notify-send slurmfrag "$SLURMFRAG_MESSAGE"'

# --- Looks ---

# dark, light, colorblind or colorblind-light. T in the dashboard tries each.
#theme: dark
# Set this to false to select text with the mouse.
#mouse: true
#ascii: false
# Examples: each replaces the usual symbol of its class, both in GPU marks and in bars.
#used_symbol: "█"
#free_symbol: "░"
#stranded_symbol: "▒"
#unavailable_symbol: "×"

# A colour is a name, a number from 0 to 255, "#rrggbb", an escape such as "\033[32m", or none.
# These win over the theme's. The values are those of the dark theme.
#color_used: 60
#color_usable: 78
#color_stranded: 209
#color_unavailable: 244
# These colour a node's name by its state.
#color_idle: 78
#color_mixed: none
#color_allocated: none
#color_drain: 244
# The Python slurmfrag's key. It is accepted and has no effect.
#color_reset: none
