//! The settings of nodes and partitions that decide how much of a node a job may have.

use super::site::{Site, VIEWER, job, request};
use crate::{
    model::{
        GresBinding, Job, Mcs, McsSelect, Mebibytes, MemoryRequest, Name, Partition,
        PartitionState, Request, RestrictedCores, SharesWith, Sharing,
    },
    scheduling::{
        Verdict::{self, Later, Never, Now},
        fit::Caveat,
    },
};

fn verdict(site: &Site, request: &Request) -> Verdict {
    site.fit(request).judgement.verdict()
}

/// A request for `tasks` tasks of `cpus` CPUs on one node, with `gpus` GPUs.
fn tasks(tasks: u32, cpus: u32, gpus: u64) -> Request {
    Request {
        min_nodes: Some(1),
        max_nodes: Some(1),
        tasks: Some(tasks),
        cpus_per_task: Some(cpus),
        ..request(gpus, 5)
    }
}

fn job_with_cpus(cpus: u32, gpus: u64) -> Job {
    Job {
        cpus,
        ..job(gpus, 60)
    }
}

#[test]
fn one_task_per_core_rounds_each_task_up_to_cores() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].cpus_per_core = 2;
    site.settings()
        .select_parameters
        .push("CR_ONE_TASK_PER_CORE".into());
    assert_eq!(verdict(&site, &tasks(32, 2, 0)), Now);
    assert_eq!(verdict(&site, &tasks(33, 1, 0)), Never);
    assert_eq!(verdict(&site, &tasks(17, 3, 0)), Never);
    assert_eq!(
        verdict(
            &site,
            &Request {
                multithread: true,
                ..tasks(64, 1, 0)
            }
        ),
        Now
    );
}

#[test]
fn options_that_count_tasks() {
    let site = Site::with_nodes(1);
    assert_eq!(
        verdict(
            &site,
            &Request {
                overcommit: true,
                ..tasks(200, 2, 0)
            }
        ),
        Now
    );
    let per_gpu = |cpus| Request {
        tasks: None,
        tasks_per_gpu: Some(2),
        ..tasks(1, cpus, 8)
    };
    assert_eq!(verdict(&site, &per_gpu(4)), Now);
    assert_eq!(verdict(&site, &per_gpu(5)), Never);
    assert_eq!(
        verdict(
            &site,
            &Request {
                tasks_per_gpu: Some(2),
                ..tasks(18, 1, 0)
            }
        ),
        Never
    );
}

#[test]
fn disk_and_unscheduled_memory_are_compared_with_what_a_node_has() {
    let mut site = Site::with_nodes(1);
    site.settings().select_parameters = vec!["CR_CORE".into()];
    site.snapshot.nodes[0].tmp_disk = Some(Mebibytes(100));
    site.run("n1", job(0, 60));
    let with_memory = |gib| Request {
        memory: Some(MemoryRequest::Node(Mebibytes::from_gib(gib))),
        ..request(0, 5)
    };
    assert_eq!(verdict(&site, &with_memory(512)), Now);
    assert_eq!(verdict(&site, &with_memory(513)), Never);
    let with_disk = |mib| Request {
        tmp_disk: Some(Mebibytes(mib)),
        ..request(0, 5)
    };
    assert_eq!(verdict(&site, &with_disk(100)), Now);
    assert_eq!(verdict(&site, &with_disk(101)), Never);
}

#[test]
fn so_many_jobs_share_a_cpu_and_keep_others_off_their_node() {
    let mut site = Site::with_nodes(1);
    let plain = Partition {
        name: "plain".into(),
        default: false,
        ..site.snapshot.partitions[0].clone()
    };
    site.snapshot.partitions.push(plain);
    site.snapshot.nodes[0].partitions.push("plain".into());
    site.snapshot.partitions[0].sharing = Some(Sharing {
        forced: true,
        jobs_per_cpu: 2,
    });
    site.run("n1", job_with_cpus(40, 0));
    assert_eq!(verdict(&site, &tasks(1, 64, 0)), Now);
    assert_eq!(
        verdict(
            &site,
            &Request {
                partitions: vec!["plain".into()],
                ..tasks(1, 1, 0)
            }
        ),
        Later
    );
    site.run("n1", job_with_cpus(50, 0));
    assert_eq!(verdict(&site, &tasks(1, 24, 0)), Now);
    assert_eq!(verdict(&site, &tasks(1, 25, 0)), Later);
}

#[test]
fn restricted_cores_go_only_with_their_gpus() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].restricted_cores = Some(RestrictedCores {
        per_gpu: 4,
        total: 32,
    });
    assert_eq!(verdict(&site, &tasks(1, 32, 0)), Now);
    assert_eq!(verdict(&site, &tasks(1, 33, 0)), Never);
    assert_eq!(verdict(&site, &tasks(1, 40, 2)), Now);
    assert_eq!(verdict(&site, &tasks(1, 41, 2)), Never);
}

#[test]
fn enforced_binding_keeps_a_job_to_the_socket_of_its_gpus() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].sockets = 2;
    site.snapshot.nodes[0].gres[0].sockets = vec![0];
    let bound = |cpus| Request {
        gres_binding: Some(GresBinding::Enforce),
        ..tasks(1, cpus, 1)
    };
    assert_eq!(verdict(&site, &tasks(1, 33, 1)), Now);
    assert_eq!(verdict(&site, &bound(33)), Never);
    assert_eq!(site.fit(&bound(32)).caveats, []);
    site.run("n1", job_with_cpus(30, 1));
    assert_eq!(verdict(&site, &bound(3)), Later);
    assert_eq!(site.fit(&bound(2)).caveats, [Caveat::CorePositions]);
}

#[test]
fn a_node_that_is_held_for_the_viewer_takes_their_jobs() {
    let mut site = Site::with_nodes(1);
    site.run("n1", job(1, 60));
    assert_eq!(
        verdict(
            &site,
            &Request {
                shares_with: Some(SharesWith::SameUser),
                ..request(1, 5)
            }
        ),
        Later
    );
    site.settings().mcs = Some(Mcs {
        plugin: "mcs/user".into(),
        enforced: true,
        select: McsSelect::Always,
        groups: Vec::new(),
    });
    for (label, expected) in [(None, Later), (Some("bob"), Later), (Some(VIEWER), Now)] {
        site.snapshot.nodes[0].mcs_label = label.map(Name::from);
        assert_eq!(verdict(&site, &request(1, 5)), expected, "{label:?}");
    }
}

#[test]
fn an_inactive_feature_needs_a_plugin_and_an_empty_node() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].features = vec!["mig".into()];
    site.snapshot.nodes[0].inactive_features = vec!["mig".into()];
    let request = Request {
        constraint: Some("mig".into()),
        ..request(1, 5)
    };
    assert_eq!(verdict(&site, &request), Never);
    site.settings().changes_features = true;
    assert_eq!(site.fit(&request).caveats, [Caveat::NodesPoweredDown]);
    site.run("n1", job(1, 60));
    assert_eq!(verdict(&site, &request), Later);
}

#[test]
fn alternates_are_followed_but_not_in_a_loop() {
    let mut site = Site::with_nodes(1);
    for (name, alternate) in [("old", "older"), ("older", "main"), ("loop", "loop")] {
        site.snapshot.partitions.push(Partition {
            name: name.into(),
            state: PartitionState::Inactive,
            alternate: Some(alternate.into()),
            ..Partition::default()
        });
    }
    let to = |name: &str| Request {
        partitions: vec![name.into()],
        ..request(1, 5)
    };
    assert_eq!(verdict(&site, &to("old")), Now);
    assert_eq!(verdict(&site, &to("loop")), Never);
}

#[test]
fn only_the_hosts_of_alloc_nodes_may_submit() {
    let mut site = Site::with_nodes(1);
    site.snapshot.partitions[0].submit_hosts = Some("login[1-2],gate-int".into());
    for (host, expected, is_sure) in [
        (Some("login2"), Now, true),
        (Some("login21"), Never, true),
        (Some("gate"), Now, false),
        (None, Now, false),
    ] {
        site.snapshot.viewer.as_mut().unwrap().host = host.map(Name::from);
        let answer = site.fit(&request(1, 5));
        assert_eq!(
            (answer.judgement.verdict(), answer.caveats.is_empty()),
            (expected, is_sure),
            "{host:?}"
        );
    }
}

#[test]
fn on_26_05_a_bound_job_with_half_a_core_and_memory_per_cpu_is_in_doubt() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].cpus_per_core = 2;
    site.settings().version = Some("26.05.4".into());
    for (cpus, caveats) in [(7, vec![Caveat::TaskLayout]), (8, vec![])] {
        let request = Request {
            cpus_per_task: Some(cpus),
            memory: Some(MemoryRequest::Cpu(Mebibytes(2000))),
            gres_binding: Some(GresBinding::Enforce),
            ..request(2, 60)
        };
        assert_eq!(site.fit(&request).caveats, caveats);
    }
}

#[test]
fn from_23_02_a_job_chooses_among_more_listed_nodes_than_its_least() {
    let mut site = Site::with_nodes(2);
    let every_cpu = site.snapshot.nodes[0].cpus;
    site.run("n1", job_with_cpus(every_cpu, 0));
    let request = Request {
        min_nodes: Some(1),
        max_nodes: Some(2),
        required_nodes: Some("n[1-2]".into()),
        ..request(1, 60)
    };
    for (version, expected) in [("22.05.8", Later), ("23.02.7", Now)] {
        site.settings().version = Some(version.into());
        assert_eq!(verdict(&site, &request), expected, "{version}");
    }
}

#[test]
fn on_22_05_an_odd_cpu_count_fails_if_it_would_on_the_idle_node() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].cpus = 128;
    site.snapshot.nodes[0].cpus_per_core = 2;
    // The 120 idle CPUs make whole cores of whole tasks, but all 128 would not.
    site.run("n1", job_with_cpus(8, 1));
    let request = Request {
        tasks: None,
        tasks_per_node: Some(2),
        memory: Some(MemoryRequest::Cpu(Mebibytes(2000))),
        ..tasks(1, 5, 2)
    };
    site.settings().version = Some("22.05.8".into());
    assert_eq!(verdict(&site, &request), Never);
    assert_eq!(site.fit(&request).caveats, [Caveat::TaskLayout]);
    site.settings().version = Some("24.11.7".into());
    assert_eq!(verdict(&site, &request), Now);
}

#[test]
fn binding_fails_for_an_odd_cpu_count_with_one_task_to_a_core() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].cpus_per_core = 2;
    let parameters = &mut site.settings().select_parameters;
    parameters.extend(["CR_ONE_TASK_PER_CORE".into(), "ENFORCE_BINDING_GRES".into()]);
    assert_eq!(
        verdict(
            &site,
            &Request {
                tasks: None,
                ..tasks(1, 7, 1)
            }
        ),
        Never
    );
    assert_eq!(
        verdict(
            &site,
            &Request {
                tasks: None,
                ..tasks(1, 8, 1)
            }
        ),
        Now
    );
    assert_eq!(verdict(&site, &tasks(2, 7, 1)), Now);
}

#[test]
fn from_24_11_overcommit_does_not_mix_with_cpus_per_task() {
    let mut site = Site::with_nodes(1);
    site.settings().version = Some("26.05.1".into());
    let overcommitted = Request {
        overcommit: true,
        ..tasks(4, 2, 0)
    };
    assert_eq!(verdict(&site, &overcommitted), Never);
    assert_eq!(
        verdict(
            &site,
            &Request {
                cpus_per_task: None,
                ..overcommitted
            }
        ),
        Now
    );
}

#[test]
fn max_cpus_per_node_counts_what_is_asked_for_and_not_under_select_linear() {
    let mut site = Site::with_nodes(1);
    site.snapshot.nodes[0].sockets = 2;
    site.snapshot.partitions[0].max_cpus_per_node = Some(24);
    site.settings().select_parameters = vec!["CR_SOCKET_MEMORY".into()];
    assert_eq!(verdict(&site, &tasks(1, 24, 0)), Now);
    assert_eq!(verdict(&site, &tasks(1, 25, 0)), Never);
    site.settings().select_type = Some("select/linear".into());
    assert_eq!(verdict(&site, &tasks(1, 24, 1)), Now);
    let per_gpu = Request {
        cpus_per_task: None,
        cpus_per_gpu: Some(2),
        ..tasks(1, 1, 1)
    };
    assert_eq!(verdict(&site, &per_gpu), Never);
}
