//! A command line joined with its script and the environment.

use std::{env, path::Path};

use super::{
    command_line::CommandLine,
    draft,
    error::{Error, Fault},
    precedence::{Effective, Release},
    program::Program,
    script::Script,
    setting::{Place, Setting},
    variables,
};
use crate::{
    model::{Name, Request, SlurmVersion, Snapshot, text::excerpt},
    slurm::values,
};

/// The request that a typed or pasted `line` makes on the cluster of `snapshot`.
///
/// It reads the script that the line names, but only a regular file: while a path is being typed it
/// may name a pipe or a terminal, and reading that would never end.
pub fn request_from_line(line: &str, snapshot: &Snapshot) -> Result<Request, Error> {
    let line = CommandLine::parse_line(line)?;
    if let Some(script) = &line.script
        && !Path::new(script).is_file()
    {
        return Err(Fault::NotARegularFile.at(&Place::Script(script.into())));
    }
    Submission::load(line)?.request_on(snapshot)
}

/// All that the user has said about one job.
#[derive(Clone, Debug)]
pub struct Submission {
    pub(super) line: CommandLine,
    pub(super) script: Option<Script>,
    /// The settings of the script, the environment and the command line, in that order.
    pub(super) settings: Vec<Setting>,
}

impl Submission {
    /// Reads the script and the environment. Fails on anything that every release would refuse.
    pub fn load(line: CommandLine) -> Result<Self, Error> {
        let script = line.script.as_deref().map(Script::read).transpose()?;
        let settings = all_settings(&line, script.as_ref())?;
        // A bad value is fatal even where a later setting replaces it.
        for setting in &settings {
            draft::check(setting).map_err(|fault| fault.at(&setting.place))?;
        }
        if let Some(job) = last(&settings, "jobid") {
            return Err(Fault::StepOfJob(excerpt(job.text())).at(&job.place));
        }
        let submission = Self {
            line,
            script,
            settings,
        };
        submission.request(Release(None))?;
        Ok(submission)
    }

    pub(super) fn program(&self) -> Program {
        self.line.program()
    }

    /// The words after the script that look like sbatch's options, and do not count as such.
    pub fn passed_to_script(&self) -> &[String] {
        &self.line.passed_to_script
    }

    /// The clusters that the job may go to. It is empty for the local one, and may be `all`.
    pub fn clusters(&self) -> Vec<Name> {
        match last(&self.settings, "clusters") {
            Some(setting) => values::list(setting.text()),
            None => Vec::new(),
        }
    }

    /// Sends the job to `cluster`, as `-M` at the end of the command line would.
    pub fn choose_cluster(&mut self, cluster: &str) {
        self.settings.push(Setting::with_value(
            "clusters",
            cluster,
            &Place::CommandLine,
        ));
    }

    /// The request as the cluster of `snapshot` would get it. Fails if that cluster's release would
    /// refuse the options, or if the job would go to another cluster.
    pub fn request_on(&self, snapshot: &Snapshot) -> Result<Request, Error> {
        let release = Release(SlurmVersion::reported_by(snapshot));
        let mut request = self.request(release)?;
        let clusters = self.clusters();
        let Some(setting) = last(&self.settings, "clusters") else {
            return Ok(request);
        };
        if clusters.is_empty() {
            return Ok(request);
        }
        let Some(shown) = snapshot.cluster_name() else {
            request.not_modelled.push("--clusters".into());
            return Ok(request);
        };
        let may_go_anywhere = clusters.iter().any(|name| name.eq_ignore_ascii_case("all"));
        if !may_go_anywhere && !clusters.iter().any(|name| name.eq_ignore_ascii_case(shown)) {
            let fault = Fault::OtherCluster {
                wanted: excerpt(&clusters.join(" or ")),
                shown: shown.into(),
            };
            return Err(fault.at(&setting.place));
        }
        if may_go_anywhere || clusters.len() > 1 {
            request
                .not_modelled
                .push(format!("the clusters in --clusters other than {shown}").into());
        }
        Ok(request)
    }

    /// The name of `-J`, or else that of the script.
    fn job_name(&self) -> Option<Name> {
        if let Some(setting) = last(&self.settings, "job-name") {
            return Some(setting.text().into());
        }
        let file = Path::new(self.line.script.as_ref()?).file_name()?;
        Some(file.to_string_lossy().into())
    }

    fn request(&self, release: Release) -> Result<Request, Error> {
        let mut request = draft::request(&Effective::of(&self.settings, release)?.0)?;
        request.script_flaw = self.script.as_ref().and_then(|script| script.flaw);
        request.name = self.job_name();
        // Only a batch job can be requeued.
        if self.program() != Program::Sbatch {
            request.requeue = Some(false);
        }
        Ok(request)
    }
}

fn last<'a>(settings: &'a [Setting], name: &str) -> Option<&'a Setting> {
    settings.iter().rev().find(|setting| setting.name == name)
}

/// The settings in the order of sbatch's `process_options_second_pass`.
fn all_settings(line: &CommandLine, script: Option<&Script>) -> Result<Vec<Setting>, Error> {
    let look_up = |name: &str| {
        let assigned = line
            .assignments
            .iter()
            .rev()
            .find(|(assigned, _)| assigned == name);
        match assigned {
            Some((_, value)) => Some(value.clone()),
            None => env::var(name).ok(),
        }
    };
    let add_environment_and_line = |settings: &mut Vec<Setting>| {
        variables::apply(line.program(), look_up, settings);
        settings.extend(line.settings.iter().cloned());
    };

    let mut settings = Vec::new();
    if let Some(script) = script {
        settings = script.settings(&line.options())?;
        let mut without_foreign = settings.clone();
        add_environment_and_line(&mut without_foreign);
        if last(&without_foreign, "ignore-pbs").is_none() {
            script.add_foreign_settings(&mut settings)?;
        }
    }
    add_environment_and_line(&mut settings);
    Ok(settings)
}
