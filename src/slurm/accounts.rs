//! `sacctmgr show associations`: the accounts and QOS that a user may submit under.

use crate::model::Name;

/// Reads lines of `user|account|parent|qos,qos`. The accounts come with those above them.
pub fn parse(text: &str, user: &str) -> (Vec<Name>, Vec<Name>) {
    let rows: Vec<Vec<&str>> = text
        .lines()
        .map(|line| line.split('|').collect())
        .filter(|row: &Vec<_>| row.len() >= 4)
        .collect();
    let own = || rows.iter().filter(|row| row[0] == user);
    let mut accounts: Vec<&str> = Vec::new();
    let mut pending: Vec<&str> = own().map(|row| row[1]).collect();
    while let Some(account) = pending.pop() {
        if !account.is_empty() && !accounts.contains(&account) {
            accounts.push(account);
            pending.extend(
                rows.iter()
                    .filter(|row| row[0].is_empty() && row[1] == account)
                    .map(|row| row[2]),
            );
        }
    }
    let mut qos: Vec<Name> = own().flat_map(|row| super::values::list(row[3])).collect();
    qos.sort();
    qos.dedup();
    (accounts.into_iter().map(Name::from).collect(), qos)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_user_holds_the_accounts_above_their_own() {
        let text = "|root||normal\n|science|root|normal\n|optics|science|normal\nbin|optics||long,normal\n|art|root|normal\n";
        let (accounts, qos) = super::parse(text, "bin");
        assert_eq!(accounts, ["optics", "science", "root"]);
        assert_eq!(qos, ["long", "normal"]);
    }
}
