//! How many licenses are there for the job, beyond what their pools show as free.

use std::collections::HashMap;

use super::job::Evaluation;
use crate::{
    model::{Name, Reservation, Time},
    scheduling::{
        policy::{Charge, Limit, Owner},
        schedule::ScheduleView,
    },
};

/// So many licenses that a running or planned job has from `start` to `end`.
struct LicenseUse {
    count: u64,
    start: Time,
    end: Time,
}

impl Evaluation<'_> {
    pub(super) fn adjust_licenses(&mut self) {
        if self.request.licenses.is_empty() {
            return;
        }
        self.set_reserved_licenses_aside();
        self.reclaim_licenses();
    }

    /// The licenses of other reservations during the job's run are not for it. This follows `job_test_lic_resv`.
    fn set_reserved_licenses_aside(&mut self) {
        let now = self.cluster.now();
        let end = self.earliest_end();
        let is_in_the_way = |reservation: &&Reservation| {
            let has_begun =
                reservation.active || reservation.start.is_some_and(|start| start < end);
            let is_over = reservation.end.is_some_and(|end| end <= now);
            has_begun && !is_over && Some(&reservation.name) != self.request.reservation.as_ref()
        };
        let reservations = self
            .cluster
            .reservations()
            .map(|(_, reservation)| reservation);
        let others: Vec<&Reservation> = reservations.filter(is_in_the_way).collect();
        for limit in &mut self.limits {
            if let Owner::License(pool) = &limit.owner {
                let counts = others
                    .iter()
                    .filter_map(|reservation| reservation.licenses.get(pool));
                limit.committed = counts.copied().fold(0, u64::saturating_add);
            }
        }
    }

    /// How many of each pool's free licenses are kept for the jobs ahead while the job would run.
    /// Under `bf_licenses`, `_attempt_backfill` plans them like nodes. The main scheduler does not.
    pub(super) fn licenses_kept_by_backfill(
        &self,
        schedule: ScheduleView,
        charge: &Charge,
    ) -> HashMap<Name, u64> {
        let mut kept = HashMap::new();
        if self.request.licenses.is_empty() || charge.nodes.is_empty() {
            return kept;
        }
        let settings = self.cluster.snapshot.settings.as_ref();
        let parameters = settings.and_then(|settings| settings.scheduler_parameters);
        if !parameters.is_some_and(|parameters| parameters.bf_licenses) {
            return kept;
        }
        let withheld = schedule.withheld_nodes();
        if !charge.nodes.iter().any(|node| withheld.contains_key(node)) {
            return kept;
        }
        let end = charge.time.end(self.cluster.now());
        for limit in &self.limits {
            if let Owner::License(pool) = &limit.owner {
                kept.insert(pool.clone(), self.rise_in_use(schedule, limit, end));
            }
        }
        kept
    }

    /// By how much the use of the licenses of `limit` rises above the present one, before `end`.
    fn rise_in_use(&self, schedule: ScheduleView, limit: &Limit, end: Time) -> u64 {
        let now = self.cluster.now();
        let mut uses = Vec::new();
        for (_, holder) in limit.holders(self.cluster) {
            uses.push(LicenseUse {
                count: limit.amount_in(holder),
                start: now,
                end: holder.end().unwrap_or(Time::NEVER),
            });
        }
        let in_use_now: u64 = uses.iter().map(|held| held.count).sum();
        for entry in schedule.entries_ahead() {
            let job = self.cluster.job(entry.job);
            let count = limit.amount_in(job);
            if count == 0 {
                continue;
            }
            for period in &entry.binding_periods {
                uses.push(LicenseUse {
                    count,
                    start: period.start,
                    end: period.end,
                });
            }
        }
        let in_use_at = |at: Time| -> u64 {
            let active = uses.iter().filter(|held| held.start <= at && at < held.end);
            active.map(|held| held.count).sum()
        };
        let starts = uses.iter().map(|held| held.start);
        let most = starts.filter(|&start| start < end).map(in_use_at).max();
        most.unwrap_or(0).saturating_sub(in_use_now)
    }

    /// Under `reclaim_licenses`, the licenses that the job lacks count as free if it can preempt their holders.
    fn reclaim_licenses(&mut self) {
        let Some(preemptor) = self.preemptor() else {
            return;
        };
        for limit in &mut self.limits {
            let Owner::License(pool) = &limit.owner else {
                continue;
            };
            let mut asked = self.request.licenses.iter();
            let wanted = asked.find(|license| license.is_of_pool(pool));
            let needs = wanted.map_or(0, |license| u64::from(license.count));
            let lacks = needs.saturating_sub(limit.left().unwrap_or(0));
            let mut victims = Vec::new();
            let mut freed: u64 = 0;
            for (index, holder) in limit.holders(self.cluster) {
                if preemptor.may_reclaim_licenses_of(holder) {
                    victims.push(index);
                    freed = freed.saturating_add(limit.amount_in(holder));
                }
            }
            if (1..=freed).contains(&lacks) {
                limit.used = limit.used.map(|used| used.saturating_sub(freed));
                self.license_victims.extend(victims);
            }
        }
    }
}
