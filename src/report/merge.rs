//! Joins the reports of shards, or of the runs of one `--failed`, into the report of one run.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::groups::Groups;
use super::names::{Names, Naming};
use crate::model::{Ending, Report, TestAnalysis, TrackerStatus};

const MAX_MISSING_NAMED: usize = 10;

/// Each report comes with the name of its file, for messages.
pub fn merge(shards: Vec<(String, Report)>) -> Result<Report> {
    let shards = in_order(shards)?;
    // In a red run a shard may have stopped early, and no lost test could make it greener.
    let listings: HashSet<_> = shards.iter().flat_map(|it| &it.run.listing).collect();
    ensure!(
        listings.len() < 2 || shards.iter().any(Report::is_red),
        "the shards did not have the same code and tests, so some may have no result; \
         run them all with the same files, toolchain and settings"
    );
    let mut all = combine(shards, |_| true).context("name the shards' reports")?;
    (all.run.shard, all.run.listing) = (None, None);
    all.run.is_merged = true;
    if all.summary.total == 0 {
        add_new(&mut all.run.warnings, vec!["no test ran".to_owned()]);
    }
    Ok(all)
}

/// Joins runs that had different arguments. A test is listed once for each run in which it failed,
/// since each has its own rerun command.
pub fn join(runs: Vec<Report>) -> Option<Report> {
    let mut all = combine(runs, |test| test.ending == Ending::BuildError)?;
    all.run.arguments.clear();
    Some(all)
}

/// A failure that several reports have is listed once if `is_shared` says so.
fn combine(mut shards: Vec<Report>, is_shared: fn(&TestAnalysis) -> bool) -> Option<Report> {
    let mut tests = Vec::new();
    for (index, shard) in shards.iter_mut().enumerate() {
        tests.extend(shard.per_test_analysis.drain(..).map(|test| (test, index)));
    }
    let mut shards = shards.into_iter();
    let mut all = shards.next()?;
    shards.for_each(|shard| absorb(&mut all, shard));

    let position = |suite: &str| all.suites.iter().position(|known| known.name == suite);
    // Every shard builds everything, and so meets the same build errors.
    let mut seen = HashSet::new();
    tests.retain(|(test, _)| {
        !is_shared(test) || seen.insert((test.id.clone(), test.narrowest_signature().to_owned()))
    });
    tests.sort_by_cached_key(|(it, _)| (position(&it.suite), it.test.is_none(), it.test.clone()));
    all.ignored
        .sort_by_cached_key(|test| (position(&test.suite), test.name.clone()));
    all.suites
        .iter_mut()
        .for_each(|suite| suite.passed.sort_unstable());

    let mut names = Names::new(tests.iter().map(|(test, _)| Naming::published(test)));
    let mut groups = Groups::default();
    for (mut test, shard) in tests {
        (test.name, test.id) = names.claim(&Naming::published(&test));
        groups.add_published(&mut test, shard);
        all.per_test_analysis.push(test);
    }
    all.groups = groups.finish();
    all.recount();
    settle_tracker_status(&mut all);
    all.run.id = None;
    Some(all)
}

/// Checks that these are all the shards of one run, each once and each finished.
fn in_order(shards: Vec<(String, Report)>) -> Result<Vec<Report>> {
    let mut by_index = BTreeMap::new();
    let Some((first_name, first)) = shards
        .first()
        .map(|(name, report)| (name.clone(), report.run.clone()))
    else {
        return Ok(Vec::new());
    };
    let count = first.shard.map_or(0, |shard| shard.count);
    for (name, report) in shards {
        let run = &report.run;
        let shard = run
            .shard
            .with_context(|| format!("{name} is not a shard's report; make it with --shard M/N"))?;
        ensure!(
            run.complete,
            "{name} is from shard {shard}, which was interrupted; run that shard again"
        );
        for (what, own, firsts) in [
            (
                "number of shards",
                shard.count.to_string(),
                count.to_string(),
            ),
            (
                "commit",
                run.commit.clone().unwrap_or_default(),
                first.commit.clone().unwrap_or_default(),
            ),
            (
                "arguments",
                run.arguments.join(" "),
                first.arguments.join(" "),
            ),
        ] {
            ensure!(
                own == firsts,
                "{name} and {first_name} differ in their {what} (`{own}` and `{firsts}`); merge the shards of one run"
            );
        }
        if let Some((other, _)) = by_index.insert(shard.index, (name.clone(), report)) {
            bail!("{name} and {other} are both shard {shard}; give each shard once");
        }
    }
    let missing = (1..=count).filter(|index| !by_index.contains_key(index));
    let missing: Vec<_> = missing
        .take(MAX_MISSING_NAMED)
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(
        missing.is_empty(),
        "no report was given for shard {}; its tests have no result",
        missing.join(", ")
    );
    Ok(by_index.into_values().map(|(_, report)| report).collect())
}

fn absorb(all: &mut Report, shard: Report) {
    all.run.complete &= shard.run.complete;
    all.run.started = all.run.started.min(shard.run.started);
    all.run.duration_seconds = all.run.duration_seconds.max(shard.run.duration_seconds);
    all.run.rounds = all.run.rounds.into_iter().chain(shard.run.rounds).min();
    add_new(&mut all.run.warnings, shard.run.warnings);
    add_new(&mut all.machine.probes, shard.machine.probes);
    add_new(
        &mut all.investigation_phases_completed,
        shard.investigation_phases_completed,
    );
    match (&mut all.investigation, shard.investigation) {
        (Some(all), Some(shard)) => {
            all.earlier_base = all.earlier_base.take().or(shard.earlier_base);
            all.builds = all.builds.saturating_add(shard.builds);
            add_new(&mut all.not_run, shard.not_run);
        }
        (all @ None, shard) => *all = shard,
        (Some(_), None) => {}
    }
    let (known, more) = (&mut all.jira_correlation, shard.jira_correlation);
    known.reason = known.reason.take().or(more.reason);
    for tickets in more.groups {
        if known.groups.iter().all(|it| it.group != tickets.group) {
            known.groups.push(tickets);
        }
    }
    all.passed_on_retry.extend(shard.passed_on_retry);
    let (sum, part) = (&mut all.summary, shard.summary);
    sum.passed = sum.passed.saturating_add(part.passed);
    sum.ignored = sum.ignored.saturating_add(part.ignored);
    sum.filtered_out = sum.filtered_out.saturating_add(part.filtered_out);
    for suite in shard.suites {
        match all.suites.iter_mut().find(|known| known.name == suite.name) {
            Some(known) => {
                known.passed.extend(suite.passed);
                known.test_durations.extend(suite.test_durations);
                known.uncaptured += &suite.uncaptured;
                known.duration_seconds += suite.duration_seconds;
            }
            None => all.suites.push(suite),
        }
    }
    all.ignored.extend(shard.ignored);
}

fn settle_tracker_status(all: &mut Report) {
    let tracker = &mut all.jira_correlation;
    let searched: HashSet<_> = tracker.groups.iter().map(|it| &it.group).collect();
    if all.groups.iter().any(|it| searched.contains(&it.id)) {
        let is_whole = all.groups.iter().all(|it| searched.contains(&it.id));
        tracker.status = if is_whole && tracker.reason.is_none() {
            TrackerStatus::Available
        } else {
            TrackerStatus::Partial
        };
    }
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{GroupTickets, Shard, TestId};

    fn shard(index: u32, was_searched: bool) -> (String, Report) {
        let mut report = Report::default();
        (report.run.shard, report.run.complete) = (Some(Shard { index, count: 2 }), true);
        let tests = vec![TestAnalysis {
            id: TestId::new("cart", Some(&format!("t{index}"))),
            test: Some(format!("t{index}")),
            group: index.to_string(),
            ..TestAnalysis::default()
        }];
        if was_searched {
            report.jira_correlation.groups = vec![GroupTickets {
                group: tests[0].group.clone(),
                matches: Vec::new(),
            }];
        }
        report.per_test_analysis = tests;
        (format!("{index}.json"), report)
    }

    #[test]
    fn what_the_tracker_said_to_each_shard_is_kept() {
        use TrackerStatus::{Available, Partial, Unavailable};
        for (first, second, expected) in [
            (true, true, (Available, 2)),
            (false, true, (Partial, 1)),
            (false, false, (Unavailable, 0)),
        ] {
            let merged = merge(vec![shard(1, first), shard(2, second)]).unwrap();
            let tracker = merged.jira_correlation;
            assert_eq!((tracker.status, tracker.groups.len()), expected);
        }
        let mut doubtful = shard(1, true);
        doubtful.1.jira_correlation.reason = Some("it searched anonymously".into());
        let merged = merge(vec![doubtful, shard(2, true)]).unwrap();
        assert_eq!(merged.jira_correlation.status, Partial);
    }
}
