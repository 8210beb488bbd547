//! What `slurmfrag free --json` prints.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    analysis::Analysis,
    capacity::{
        Availability, BlockedNode, Capacity, Exhausted, IdleCauses, ModelFigures, Scope, Tally,
    },
    cluster::UnavailableReason,
    document::figures::Figures,
    model::{Gap, Name, Node, Origin, PartitionState, Query},
};

/// What can be had now: by partition, then the nodes with room, then the blocked ones.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag free")]
pub struct FreeJson<'a> {
    /// RFC 3339, with the cluster's own offset.
    timestamp: String,
    origin: Origin,
    partitions: Vec<PartitionJson<'a>>,
    /// Roomiest first.
    nodes_with_room: Vec<NodeWithRoomJson<'a>>,
    blocked_nodes: Vec<BlockedNodeJson<'a>>,
    /// The nodes that are in neither list, because the state of their partitions is unknown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unknown_nodes: Vec<&'a Name>,
}

#[derive(Serialize, JsonSchema)]
struct PartitionJson<'a> {
    /// `null` where the source has no partitions, and this stands for all its nodes.
    name: Option<&'a Name>,
    state: Option<PartitionState>,
    /// Whether the viewer may submit to the partition. `null` means unknown.
    may_submit: Option<bool>,
    gpu: OpenFigures,
    /// `null` where any jobs are unknown or hidden.
    usable_gpus_by_cause: Option<IdleCauses>,
    gpu_models: Vec<ModelJson<'a>>,
    cpu: OpenFigures,
    nodes: usize,
    nodes_with_a_free_cpu: Option<u64>,
}

/// A resource's figures, and how much of it is on the nodes that take jobs.
#[derive(Serialize, JsonSchema)]
struct OpenFigures {
    #[serde(flatten)]
    figures: Figures,
    idle_on_open_nodes: u64,
    total_on_open_nodes: u64,
}

#[derive(Serialize, JsonSchema)]
struct ModelJson<'a> {
    /// `null` for GPUs that Slurm has no type for.
    model: Option<&'a Name>,
    #[serde(flatten)]
    figures: OpenFigures,
}

#[derive(Serialize, JsonSchema)]
struct NodeJson<'a> {
    name: &'a Name,
    partitions: &'a [Name],
    gpu: Figures,
    gpu_models: Vec<&'a Name>,
    cpu: Figures,
    memory_mib: Figures,
}

#[derive(Serialize, JsonSchema)]
struct NodeWithRoomJson<'a> {
    #[serde(flatten)]
    node: NodeJson<'a>,
    /// Each of the node's partitions is not up, or is one that the viewer may not submit to.
    off_limits: bool,
}

#[derive(Serialize, JsonSchema)]
struct BlockedNodeJson<'a> {
    #[serde(flatten)]
    node: NodeJson<'a>,
    /// `null` for a node that is open and full.
    closed: Option<UnavailableReason>,
    /// What an open node has run out of.
    lacks: &'a [Exhausted],
    /// The same in words for people, which may change.
    cause: String,
}

impl<'a> FreeJson<'a> {
    /// `describe` gives the words for why a node is blocked.
    pub fn new(
        analysis: &'a Analysis,
        scopes: &[&'a Scope],
        availability: &'a Availability,
        describe: impl Fn(&BlockedNode) -> String,
    ) -> Self {
        let snapshot = analysis.snapshot();
        let partitions = scopes
            .iter()
            .map(|scope| PartitionJson::new(analysis, scope));
        let with_room = availability.with_room.iter().map(|open| NodeWithRoomJson {
            node: NodeJson::new(analysis.node(open.node), &open.capacity),
            off_limits: open.off_limits,
        });
        let blocked = availability.blocked.iter().map(|blocked| BlockedNodeJson {
            node: NodeJson::new(analysis.node(blocked.node), &blocked.capacity),
            closed: blocked.capacity.closed,
            lacks: &blocked.exhausted,
            cause: describe(blocked),
        });
        let unknown = availability.unknown.iter();
        Self {
            timestamp: snapshot.zone.rfc3339(snapshot.taken),
            origin: snapshot.origin,
            partitions: partitions.collect(),
            nodes_with_room: with_room.collect(),
            blocked_nodes: blocked.collect(),
            unknown_nodes: unknown.map(|&node| &analysis.node(node).name).collect(),
        }
    }
}

impl<'a> PartitionJson<'a> {
    fn new(analysis: &Analysis, scope: &'a Scope) -> Self {
        let partition = analysis.partition_of(scope);
        let snapshot = analysis.snapshot();
        Self {
            name: scope.name.as_ref(),
            state: partition.map(|partition| partition.state),
            may_submit: match partition {
                Some(partition) if snapshot.gap(Query::Partitions) != Some(Gap::Failed) => {
                    snapshot.access_to(partition).is_open()
                }
                _ => None,
            },
            gpu: OpenFigures::new(scope.gpu, scope.gpus_on_open_nodes),
            usable_gpus_by_cause: scope.idle_causes,
            gpu_models: scope.models.iter().map(ModelJson::new).collect(),
            cpu: OpenFigures::new(scope.cpu, scope.cpus_on_open_nodes),
            nodes: scope.nodes.len(),
            nodes_with_a_free_cpu: (!scope.may_be_down()).then_some(scope.nodes_with_a_free_cpu),
        }
    }
}

impl OpenFigures {
    fn new(tally: Tally, total_on_open_nodes: u64) -> Self {
        Self {
            figures: Figures::of_sum(tally),
            idle_on_open_nodes: tally.open(),
            total_on_open_nodes,
        }
    }
}

impl<'a> ModelJson<'a> {
    fn new(model: &'a ModelFigures) -> Self {
        Self {
            model: model.model.as_ref(),
            figures: OpenFigures::new(model.gpu, model.gpus_on_open_nodes),
        }
    }
}

impl<'a> NodeJson<'a> {
    fn new(node: &'a Node, capacity: &Capacity) -> Self {
        Self {
            name: &node.name,
            partitions: &node.partitions,
            gpu: Figures::of_node(capacity.gpu),
            gpu_models: node.gpus().filter_map(|gres| gres.model.as_ref()).collect(),
            cpu: Figures::of_node(capacity.cpu),
            memory_mib: Figures::of_node(capacity.memory),
        }
    }
}
