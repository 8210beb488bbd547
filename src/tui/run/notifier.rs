//! Runs the user's notification command, once for each notice and one at a time.

use tokio::sync::mpsc;

use crate::{model::text::printable, slurm::run::run_notification, tui::notifications::Notice};

/// Notices beyond this many are dropped while the command is busy. They still get their banners.
const BACKLOG: usize = 32;

pub struct Notifier {
    notices: mpsc::Sender<Notice>,
    /// Why a run of the command failed.
    pub failures: mpsc::Receiver<String>,
}

/// The job's details, as the command's environment has them. What is unknown is empty.
fn variables(notice: &Notice) -> Vec<(&'static str, String)> {
    let job = &notice.job;
    let exit_code = job.ending.as_ref().and_then(|ending| ending.exit_code);
    let details = [
        ("SLURMFRAG_EVENT", notice.kind.name()),
        ("SLURMFRAG_MESSAGE", &notice.sentence),
        ("SLURMFRAG_JOB_ID", &job.label()),
        ("SLURMFRAG_JOB_NAME", &job.name),
        ("SLURMFRAG_JOB_STATE", &job.state.0),
        ("SLURMFRAG_JOB_PARTITION", &job.partition),
        (
            "SLURMFRAG_JOB_NODES",
            job.nodes.as_deref().unwrap_or_default(),
        ),
        (
            "SLURMFRAG_JOB_EXIT_CODE",
            &exit_code.map(|code| code.to_string()).unwrap_or_default(),
        ),
        ("SLURMFRAG_JOB_LOG", job.log().unwrap_or_default()),
    ];
    details
        .map(|(name, value)| (name, printable(value).into_owned()))
        .into()
}

impl Notifier {
    /// `command` is a program and its arguments.
    pub fn spawn(command: Vec<String>) -> Self {
        let (notices, mut waiting) = mpsc::channel(BACKLOG);
        let (report, failures) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(notice) = waiting.recv().await {
                if let Err(error) = run_notification(&command, &variables(&notice)).await {
                    let _ = report.try_send(error.to_string());
                }
            }
        });
        Self { notices, failures }
    }

    pub fn send(&self, notices: Vec<Notice>) {
        for notice in notices {
            let _ = self.notices.try_send(notice);
        }
    }
}
