//! The trial of one policy: fills the cluster, then asks slurmfrag about each request and submits it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    case::{Case, Claim, Outcome},
    controller::{Controller, Row},
    dice::Dice,
    policy::{Policy, USERS},
    requests::Request,
};
use crate::{
    support::{Ran, lab::Lab},
    user::User,
};

pub struct Trial<'a, 'lab> {
    name: String,
    controller: &'a mut Controller<'lab>,
    policy: Policy,
    users: Vec<User>,
    /// Each case has a folder in here, with what is needed to judge it again.
    evidence: PathBuf,
    /// Draws the requests that are judged.
    requests: Dice,
    /// Draws everything that may depend on what Slurm did.
    dice: Dice,
    cases: Vec<Case>,
}

impl<'a, 'lab> Trial<'a, 'lab> {
    pub fn new(
        lab: &Lab,
        controller: &'a mut Controller<'lab>,
        name: String,
        mut dice: Dice,
        evidence: &Path,
    ) -> Self {
        let requests = dice.fork();
        let policy = Policy::draw(&mut dice, controller.release());
        controller.adopt(&policy);
        Self {
            name,
            controller,
            policy,
            users: USERS.map(|name| User::of(lab, name)).into(),
            evidence: evidence.into(),
            requests,
            dice,
            cases: Vec::new(),
        }
    }

    /// Judges that many submissions, and leaves the cluster empty.
    pub fn run(mut self, submissions: u64) -> Vec<Case> {
        let running = self.dice.between(12..=60);
        let queued = self.dice.between(2..=12);
        self.add_jobs(running, queued);
        let mut waited = Vec::new();
        for number in 0..submissions {
            if number % 5 == 4 {
                self.turn_over();
            }
            let request = Request::draw(&mut self.requests, &self.policy);
            let place = self.cases.len();
            self.judge(number, &request);
            if self.cases[place].outcome == Outcome::Waits {
                waited.push((place, request));
            }
        }
        for (place, request) in waited {
            if !self.starts_alone(&request) {
                self.cases[place].outcome = Outcome::Never;
            }
        }
        self.controller.cancel_all();
        self.cases
    }

    fn user(&self, name: &str) -> &User {
        self.users.iter().find(|user| user.name == name).unwrap()
    }

    /// Tries that many allocations, which need no processes, and then submits that many batch jobs.
    fn add_jobs(&mut self, allocations: u32, batch_jobs: u32) {
        for _ in 0..allocations {
            let request = Request::draw(&mut self.dice, &self.policy);
            self.user(request.user).salloc(&request.task);
        }
        for _ in 0..batch_jobs {
            let request = Request::draw(&mut self.dice, &self.policy);
            self.user(request.user).sbatch(&request.options());
        }
        self.controller.unsettle();
    }

    /// Some jobs end and others come.
    fn turn_over(&mut self) {
        let queue = self.controller.settle();
        let mut ended = Vec::new();
        for row in &queue {
            if self.dice.chance(20) {
                ended.push(row.job.as_str());
            }
        }
        self.controller.cancel(&ended);
        self.add_jobs(0, 2);
    }

    /// Judges the verdict on `request`. If the job does not start, it may go on to try a fix or a suggestion.
    fn judge(&mut self, number: u64, request: &Request) {
        let question = format!("fit --json {}", request.options());
        let mut case = self.ask(Claim::Verdict, number, request.user, question.clone());
        let job = self.submit(&mut case, request.options());
        let started = case.outcome == Outcome::Starts;
        self.record(case);
        let mut was_fixed = false;
        if let Some(job) = job {
            if !started && self.dice.chance(50) {
                was_fixed = self.try_a_fix(number, request.user, &job);
            }
            if self.dice.chance(35) {
                return;
            }
            self.controller.cancel(&[&job]);
        }
        if !started && !was_fixed && self.dice.chance(70) {
            self.try_a_suggestion(number, request.user, question);
        }
    }

    /// Pastes one of the suggestions, picked at random. To try them all would change the cluster under the rest.
    fn try_a_suggestion(&mut self, number: u64, user: &'static str, question: String) {
        let mut case = self.ask(Claim::Suggestion, number, user, question);
        let suggestions = listed(&case.answer["suggestions"]);
        if suggestions.is_empty() {
            return;
        }
        let options = self.dice.one_of(&suggestions)["options"].clone();
        let job = self.submit(&mut case, options.as_str().unwrap().into());
        self.record(case);
        if let Some(job) = job {
            self.controller.cancel(&[&job]);
        }
    }

    /// Pastes one of the fixes that claim to start `job` now. Returns whether there was one.
    fn try_a_fix(&mut self, number: u64, user: &'static str, job: &str) -> bool {
        let mut case = self.ask(Claim::Fix, number, user, format!("why --json {job}"));
        let mut fixes = listed(&case.answer["fixes"]);
        fixes.retain(|fix| fix["starts_now"] == true);
        if fixes.is_empty() {
            return false;
        }
        case.tried = self.dice.one_of(&fixes)["command"].as_str().unwrap().into();
        let ran = self.user(user).paste(&case.tried);
        self.observe(&mut case, &ran, job);
        self.record(case);
        true
    }

    /// Puts the question to the live cluster once it has settled, and keeps a capture of that moment.
    fn ask(&mut self, claim: Claim, number: u64, user: &'static str, question: String) -> Case {
        let queue = self.controller.settle_for_a_question();
        self.controller.take_log();
        let kind = json!(claim);
        let name = format!("{}-{number}-{}", self.name, kind.as_str().unwrap());
        let asker = self.user(user);
        asker.slurmfrag(&format!("capture {name}")).exits(0);
        let ran = asker.slurmfrag(&question);
        let answer = serde_json::from_str(&ran.stdout);
        let waits_for_nodes = |row: &Row| row.reason == "Resources" || row.reason == "Priority";
        Case {
            name,
            claim,
            user,
            question,
            tried: String::new(),
            outcome: Outcome::Never,
            reason: None,
            refusal: None,
            was_busy: queue.iter().any(waits_for_nodes),
            answer: answer.unwrap_or_else(|_| json!({"error": ran.stderr})),
        }
    }

    /// Returns the job's id, unless Slurm refuses it.
    fn submit(&mut self, case: &mut Case, options: String) -> Option<String> {
        let ran = self.user(case.user).sbatch(&options);
        let job = ran.stdout.trim();
        case.tried = options;
        self.observe(case, &ran, job);
        case.refusal.is_none().then(|| job.into())
    }

    /// Notes what became of `job` after the command that submitted or changed it.
    fn observe(&mut self, case: &mut Case, command: &Ran, job: &str) {
        if command.code != Some(0) {
            case.refusal = Some(command.stderr.trim().into());
            return;
        }
        match self.controller.outcome_of(job) {
            Some(row) if row.state == "RUNNING" => case.outcome = Outcome::Starts,
            Some(row) => {
                case.outcome = Outcome::Waits;
                case.reason = Some(row.reason);
            }
            None => case.outcome = Outcome::Never,
        }
    }

    fn record(&mut self, case: Case) {
        let folder = self.evidence.join(&case.name);
        fs::create_dir_all(&folder).unwrap();
        let capture = self.user(case.user).folder().join(&case.name);
        fs::rename(capture, folder.join("capture")).unwrap();
        let policy = [self.policy.conf.join("\n"), self.policy.sacctmgr.join("\n")];
        for (file, text) in [
            ("policy.txt", policy.join("\n\n") + "\n"),
            ("slurmctld.log", self.controller.take_log()),
            ("queue-after.txt", self.controller.describe()),
        ] {
            fs::write(folder.join(file), text).unwrap();
        }
        self.cases.push(case);
    }

    /// Whether one task of `request` starts on the empty cluster. This tells a wait from one for ever.
    fn starts_alone(&mut self, request: &Request) -> bool {
        self.controller.cancel_all();
        // salloc answers at once. Where it says no, sbatch and the schedulers have the last word.
        if self.user(request.user).salloc(&request.task).is_some() {
            return true;
        }
        self.controller.cancel_all();
        let ran = self.user(request.user).sbatch(&request.task);
        if ran.code != Some(0) {
            return false;
        }
        let row = self.controller.outcome_of(ran.stdout.trim());
        // Past use, which fades with time, keeps a job below a usage threshold on an empty cluster too.
        let mut conf = self.policy.conf.iter();
        let use_fades = conf.any(|line| line.ends_with("priority/multifactor"));
        row.is_some_and(|row| {
            row.state == "RUNNING" || (use_fades && row.reason == "QOSUsageThreshold")
        })
    }
}

fn listed(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}
