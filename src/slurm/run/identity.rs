//! Who runs the commands, and what the clocks there show.

use crate::model::{Name, Viewer, Zone};

#[derive(Clone, Debug)]
pub struct Identity {
    pub viewer: Viewer,
    pub zone: Zone,
}

impl Identity {
    /// The user of this process. The lookup may wait on a directory service, so call this off the
    /// event loop.
    pub fn local() -> Self {
        let uid = uzers::get_current_uid();
        let user = match uzers::get_user_by_uid(uid) {
            Some(user) => user.name().to_string_lossy().into(),
            None => uid.to_string().into(),
        };
        Self {
            viewer: Viewer {
                user,
                groups: local_groups(),
                host: local_host(),
                ..Viewer::default()
            },
            zone: Zone::local(),
        }
    }
}

fn local_host() -> Option<Name> {
    short_host_name(&std::fs::read_to_string("/proc/sys/kernel/hostname").ok()?)
}

/// `login1` of `login1.example.org`, as Slurm shortens it.
pub(super) fn short_host_name(name: &str) -> Option<Name> {
    let short = name.trim().split('.').next()?;
    (!short.is_empty()).then(|| short.into())
}

fn local_groups() -> Option<Vec<Name>> {
    let supplementary = rustix::process::getgroups().ok()?;
    let mut gids: Vec<u32> = supplementary.iter().map(|gid| gid.as_raw()).collect();
    gids.push(uzers::get_current_gid());
    let groups = gids.into_iter().filter_map(uzers::get_group_by_gid);
    Some(
        groups
            .map(|group| group.name().to_string_lossy().into())
            .collect(),
    )
}
