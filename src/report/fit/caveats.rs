//! What could overturn a verdict, in words.

use crate::scheduling::fit::Caveat;

/// `caveat` as a clause.
pub fn caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::QueueMissing => "the queue is unknown, so a waiting job may be ahead",
        Caveat::QueueHidden => "PrivateData hides other users' jobs, which may be ahead",
        Caveat::QueueTooDeep => {
            "the queue is deeper than backfill or its simulation here looks"
        }
        Caveat::UnpublishedPlan => {
            "Slurm may keep these nodes for a waiting array or a job in several partitions, and shows only one plan of each"
        }
        Caveat::QosLimits => {
            "some of the job's QOS and account limits, or their use, cannot be seen"
        }
        Caveat::LicensesUnknown => "how many licenses are free is unknown",
        Caveat::Preemption => {
            "the job may start sooner by preempting others, but the rules for that are unknown"
        }
        Caveat::FreedRoom => "a job that waits ahead may take the room that this one frees by preempting",
        Caveat::Priority => {
            "the verdict depends on the job's priority, which is unknown or close to that of a waiting job"
        }
        Caveat::OptionsNotModelled(options) => {
            return format!("not modelled: {}", options.join(", "));
        }
        Caveat::ScriptRefused(flaw) => {
            return format!("sbatch will refuse the script as it is saved: {flaw}");
        }
        Caveat::SubmitPlugin => {
            "a job_submit plugin may change or refuse the request; `fit --ask-slurm` asks it"
        }
        Caveat::Topology => "the network topology may rule out this choice of nodes",
        Caveat::Oversubscription => {
            "jobs share CPUs here, and which of them share which is estimated"
        }
        Caveat::CorePositions => {
            "the job needs cores that go with its GPUs, or with none, and Slurm does not show which are idle"
        }
        Caveat::TaskLayout => {
            "Slurm lays out this mix of tasks, CPUs and GPUs in ways of its own, and may decide otherwise"
        }
        Caveat::NodesHidden => {
            "this Slurm does not list cloud nodes that are powered down, and the job may start on one"
        }
        Caveat::AccessUnknown(who) => {
            return format!("the partition is {who}, and your access is unknown");
        }
        Caveat::PartitionsUnknown => "the partition's limits and state are unknown",
        Caveat::DefaultPartitionUnknown => {
            "no default partition is known, so the best one was judged"
        }
        Caveat::ConfigUnknown => "the cluster's defaults are unknown",
        Caveat::ReservationsUnknown => {
            "reservations are unknown or hidden, and one of them may keep the job waiting"
        }
        Caveat::ReservationEndsFirst => {
            "the reservation ends before the time limit, and Slurm may end the job with it"
        }
        Caveat::CoreReservation => {
            "some cores are reserved, and Slurm does not show which of them are in use"
        }
        Caveat::GpuUseUnknown => "GPUs whose use is unknown were taken to be busy",
        Caveat::SharesUnknown => "shards left on a partly used GPU may not be visible",
        Caveat::NodesPoweredDown => "a node has to boot first",
        Caveat::RecordsSkipped => "some of Slurm's records could not be read",
    }
    .into()
}
