//! How many licenses are there for the job, beyond what their pools show as free.

use super::job::Evaluation;
use crate::{model::Reservation, scheduling::policy::Owner};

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
