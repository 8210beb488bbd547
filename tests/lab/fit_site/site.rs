//! A cluster's settings drawn at random, and the options that requests need to meet them.

use crate::fit_requests::{CONFIG, Requests};

/// What every site's slurm.conf has. The programs that suspend, resume and reboot do nothing.
const FIXED: &str = "\
DebugFlags=NO_CONF_HASH
SchedulerParameters=batch_sched_delay=0,bf_interval=1,sched_interval=1,sched_min_interval=0
SlurmctldParameters=power_save_interval=1
SuspendProgram=/bin/true
ResumeProgram=/bin/true
RebootProgram=/bin/true
SuspendTime=100000
SuspendTimeout=1
ResumeTimeout=3000
PartitionName=old Nodes=cpu-[04-05] State=INACTIVE Alternate=cpu
";

pub struct Site {
    pub conf: String,
    pub node_setup: NodeSetup,
    pub hides_reservations: bool,
    has_mcs: bool,
    /// The reservations that requests may name.
    pub reservations: Vec<Reserved>,
    /// salloc's `--immediate` cannot tell whether a job starts: with a magnetic reservation Slurm
    /// leaves every job to the scheduler, and with a node that must boot salloc waits for it.
    pub needs_sbatch: bool,
}

/// What a slurmd has to be restarted for.
#[derive(Clone, Copy, PartialEq)]
pub struct NodeSetup {
    pub select_type: &'static str,
    /// Under `CR_Socket`, 26.05 refuses a node that has specialized cores on every socket.
    has_specialized_cores: bool,
}

impl NodeSetup {
    pub const OF_A_NEW_LAB: Self = Self {
        select_type: "cons_tres",
        has_specialized_cores: true,
    };

    /// A line of slurm.conf, less what the controller would not start with.
    fn adapt(self, line: &str) -> String {
        let mut line = line.to_owned();
        if self.select_type != "cons_tres" {
            line = line.replace(",shard:8", "").replace("=gpu,shard", "=gpu");
        }
        if !self.has_specialized_cores {
            line = line.replace(" CoreSpecCount=2", "");
        }
        line
    }
}

/// A reservation, and a partition that has its nodes.
#[derive(Clone, Copy)]
pub struct Reserved {
    pub number: usize,
    pub partition: &'static str,
}

impl Site {
    /// `base` is the slurm.conf of the idle small cluster, and `release` is Slurm's, such as 2205.
    pub fn draw(base: &str, release: u32, dice: &mut Requests) -> Self {
        let (select_type, parameters) = selection(release, dice);
        let node_setup = NodeSetup {
            select_type,
            has_specialized_cores: !parameters.starts_with("CR_Socket"),
        };
        let mut site = Self {
            conf: String::new(),
            node_setup,
            hides_reservations: dice.chance(10),
            has_mcs: dice.chance(12),
            reservations: Vec::new(),
            needs_sbatch: false,
        };
        let restricts_cores = release >= 2405 && select_type == "cons_tres" && dice.chance(30);
        let shares = dice.chance(35);
        for line in base.lines().chain(CONFIG.lines()) {
            if line.starts_with("Select") || line.starts_with("SchedulerParameters") {
                continue;
            }
            site.conf += &node_setup.adapt(line);
            if line.starts_with("NodeName") {
                site.conf += dice.one_of(&["", " TmpDisk=50000", " TmpDisk=900000"]);
            }
            if line.starts_with("NodeName=mixed-01") && restricts_cores {
                site.conf += " RestrictedCoresPerGPU=4";
            }
            if line.starts_with("PartitionName") && !line.contains("OverSubscribe") {
                site.conf += partition_extras(shares, dice);
            }
            site.conf.push('\n');
        }
        site.conf += FIXED;
        site.conf += &format!("SelectType=select/{select_type}\n");
        if !parameters.is_empty() {
            site.conf += &format!("SelectTypeParameters={parameters}\n");
        }
        if site.hides_reservations {
            site.conf += "PrivateData=reservations\n";
        }
        if site.has_mcs {
            let parameters = dice.one_of(&["enforced,select", "ondemand,ondemandselect"]);
            site.conf += &format!("MCSPlugin=mcs/user\nMCSParameters={parameters}\n");
        }
        site
    }

    /// A random request, often with options that bear on this site's settings.
    pub fn request(&self, dice: &mut Requests) -> String {
        let mut options = Vec::new();
        if !self.reservations.is_empty() && dice.chance(35) {
            let Reserved { number, partition } = dice.one_of(&self.reservations);
            options.push(dice.in_partition(partition));
            let mut list = format!("--reservation=r{number}");
            if dice.chance(20) {
                list += &format!(",r{}", dice.one_of(&self.reservations).number);
            }
            options.push(list);
        } else {
            options.push(dice.any().replace("-p closed", "-p old"));
        }
        let has = |text: &str| options[0].contains(text);
        let has_gpus = has("--gpus") || has("--gres=gpu");
        let may_count_by_gpu = has_gpus && !has("-per-task") && !has("--ntasks-per-node");
        let may_share = !has("--exclusive");
        let extras = [
            (
                true,
                12,
                &[
                    "--ntasks-per-core=1",
                    "--hint=nomultithread",
                    "--hint=multithread",
                ][..],
            ),
            (
                may_count_by_gpu,
                6,
                &["--ntasks-per-gpu=1", "--ntasks-per-gpu=2"],
            ),
            (true, 4, &["--overcommit"]),
            (true, 5, &["--tmp=10G", "--tmp=200G"]),
            (has_gpus, 5, &["--gres-flags=enforce-binding"]),
            (may_share, 15, self.ways_to_share()),
        ];
        for (applies, percent, choices) in extras {
            if applies && dice.chance(percent) {
                options.push(dice.one_of(choices).into());
            }
        }
        options.join(" ")
    }

    fn ways_to_share(&self) -> &'static [&'static str] {
        if self.has_mcs {
            &["--exclusive=mcs"]
        } else {
            &["--oversubscribe", "--oversubscribe", "--exclusive=user"]
        }
    }
}

/// The select plugin and its parameters.
fn selection(release: u32, dice: &mut Requests) -> (&'static str, String) {
    if dice.chance(10) {
        let parameters = dice.one_of(&["", "CR_Memory"]);
        return ("linear", parameters.into());
    }
    let select_type = if release < 2311 && dice.chance(8) {
        "cons_res"
    } else {
        "cons_tres"
    };
    let unit = dice.one_of(&[
        "CR_Core",
        "CR_Core",
        "CR_Core",
        "CR_Core",
        "CR_CPU",
        "CR_Socket",
    ]);
    let mut parameters = String::from(unit);
    if dice.chance(75) {
        parameters += "_Memory";
    }
    let extras = [
        (unit == "CR_Core", "CR_ONE_TASK_PER_CORE"),
        (true, "CR_LLN"),
        (release >= 2311, "MULTIPLE_SHARING_GRES_PJ"),
        (release >= 2311, "ENFORCE_BINDING_GRES"),
    ];
    for (exists, parameter) in extras {
        if exists && dice.chance(25) {
            parameters += &format!(",{parameter}");
        }
    }
    (select_type, parameters)
}

/// More settings for one partition. `shares` says whether the site uses OverSubscribe.
fn partition_extras(shares: bool, dice: &mut Requests) -> &'static str {
    if shares && dice.chance(50) {
        return dice.one_of(&[
            " OverSubscribe=FORCE:4",
            " OverSubscribe=FORCE:2",
            " OverSubscribe=FORCE:1",
            " OverSubscribe=YES:2",
        ]);
    }
    match dice.random.u32(..100) {
        0..6 => " ExclusiveUser=YES",
        6..8 => " AllocNodes=elsewhere[1-2]",
        _ => "",
    }
}
