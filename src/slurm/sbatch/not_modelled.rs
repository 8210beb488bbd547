//! The options that change where or when a job runs in ways that the verdict leaves out.

/// The answer names each of these that a request has.
const NOT_MODELLED: &str = "batch bb bbf begin cluster-constraint consolidate-segments \
    contiguous core-spec cores-per-socket deadline dependency distribution external extra \
    extra-node-info gpus-per-socket hold network no-allocate nodefile ntasks-per-socket prefer \
    priority reboot resources resv-ports segment sockets-per-node spread-job spread-segments \
    switches thread-spec uid exclusive=topo";

/// Whether the verdict leaves out `option`, which is a name or a name with `=VALUE`.
pub fn contains(option: &str) -> bool {
    NOT_MODELLED
        .split_whitespace()
        .any(|listed| listed == option)
}
