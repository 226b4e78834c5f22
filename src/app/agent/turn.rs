//! Judges an agent's turn in one workspace.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::Request;
use super::answer::Verdict;
use super::baseline::changed_files;
use super::ledger::Ledger;
use super::reports::{due_in, failing_in, notes_on};
use crate::app::locate::{load_config, masking_by};
use crate::app::session::{Session, SessionOptions};
use crate::app::test::{self, Accepted, Subject, Tests};
use crate::app::under_test::UnderTest;
use crate::app::{gate, passes};
use crate::cargo::TOOLCHAIN_FILES;
use crate::config::{self, Config};
use crate::git::{Baseline, LOCK_FILE, Repo};
use crate::model::{Allowance, Report, TestAnalysis, TestId};
use crate::process::must_stop;
use crate::render::agent::{names, reason};
use crate::store::{AcceptedTree, Block};

/// The subject of a block for damage to the check itself. The other subjects are tests' ids.
const THE_CHECK: &str = "the check";
const HOW_TO_ACCEPT: &str = "if it is meant, run `cargo failure-classify agent-hook --accept`";

pub struct Turn<'a> {
    request: &'a Request,
    /// The whole checkout, with the target folder and all. It serves where no session can be opened.
    checkout: &'a Repo,
    ledger: Ledger<'a>,
}

/// What the gate and the tests have shown.
#[derive(Default)]
struct Checked {
    reports: Vec<Report>,
    /// What the turn has done to the check itself.
    damage: Vec<String>,
    notes: Vec<String>,
    /// The failures that nothing excuses, and that the turn cannot have caused.
    broken: BTreeSet<String>,
    /// Whether every test and the gate gave an answer.
    is_whole: bool,
}

impl<'a> Turn<'a> {
    pub fn open(request: &'a Request, checkout: &'a Repo, folder: &Path) -> Result<Self> {
        Ok(Self {
            request,
            checkout,
            ledger: Ledger::open(request, checkout, folder)?,
        })
    }

    /// Deals with a folder that has no manifest, whose removal `--accept` accepts. Returns whether that
    /// leaves nothing to judge: the baseline has no workspace there either.
    pub fn settle_if_removed(&mut self) -> Result<bool> {
        let (repo, manifest) = (self.checkout, self.ledger.folder().join("Cargo.toml"));
        if repo.root().join(&manifest).exists() {
            return Ok(false);
        }
        if self.request.accepts {
            self.ledger.accept_by_hand(repo)?;
            self.ledger.save()?;
        }
        match self.ledger.reference(repo)? {
            Some(reference) => Ok(!reference.baseline.tree(repo)?.holds(&manifest)),
            None => Ok(true),
        }
    }

    /// Checks the turn, and says whether the agent is sent back. One that is stuck is let go.
    pub fn judge(mut self, options: SessionOptions<'_>) -> Verdict {
        let state_before = self.state();
        let checked = self
            .check(options)
            .unwrap_or_else(|error| self.after_trouble(&error));
        let mut verdict = Verdict {
            reasons: checked.damage.clone(),
            notes: checked.notes,
        };
        verdict.reasons.extend(reason(&checked.reports));
        let due = due_in(&checked.reports);
        let mut block = Block {
            states: [state_before, self.state()],
            subjects: due.iter().map(|test| test.id.to_string()).collect(),
            times: 1,
        };
        if !checked.damage.is_empty() {
            block.subjects.insert(THE_CHECK.to_owned());
        }

        let mut is_a_repeat = false;
        if verdict.reasons.is_empty() {
            self.ledger.clear_block();
        } else {
            is_a_repeat = self.ledger.record_block(block);
        }
        // With no memory of this turn, only the agent's own word keeps it from being sent back for ever.
        if let Err(error) = self.ledger.save() {
            verdict
                .notes
                .push(format!("this turn is not remembered: {error:#}"));
            is_a_repeat |= self.request.was_sent_back && !verdict.reasons.is_empty();
        }
        if is_a_repeat {
            let mut open = checked.damage;
            if !due.is_empty() {
                open.push(format!("{}; {HOW_TO_ACCEPT}", names(&due)));
            }
            verdict.reasons.clear();
            verdict.notes.insert(
                0,
                format!(
                    "the agent has stopped, and this is still not fixed: {}",
                    open.join("; ")
                ),
            );
        }
        verdict
    }

    /// A digest of the checkout's files. Tests may write files, so it is taken before and after
    /// them.
    fn state(&self) -> String {
        let state = self.checkout.state();
        state.map(|state| state.digest).unwrap_or_default()
    }

    /// Runs the gate and the tests, and accepts the files if both are content.
    fn check(&mut self, options: SessionOptions<'_>) -> Result<Checked> {
        let mut checked = Checked::default();
        let mut session = Session::unconfigured(options)?;
        let repo = session.repo()?.clone();
        if self.request.accepts {
            self.ledger.accept_by_hand(&repo)?;
            checked
                .notes
                .push("accepted the files as they are".to_owned());
            return Ok(checked);
        }
        self.ledger.adopt_from_0_2(&repo, session.store.as_ref())?;
        let (mut baseline, mut accepted) = (None, AcceptedTree::default());
        if let Some(reference) = self.ledger.reference(&repo)? {
            (baseline, accepted) = (Some(reference.baseline), reference.accepted);
        }
        // The person is told of each `--accept`, since the agent can run that command too.
        if !accepted.waived.is_empty() {
            let waived: Vec<&str> = accepted.waived.iter().map(String::as_str).collect();
            let note = format!(
                "`agent-hook --accept` was run, and let through: {}",
                waived.join(", ")
            );
            checked.notes.push(note);
        }
        let config = rules(&session, baseline.as_ref(), &mut checked)?;
        session.configure(config);
        // Without a limit, one test that hangs would use up the budget and go unnamed.
        session.timeout.get_or_insert(self.request.budget / 4);

        // The tests go last, so that theirs is the run that `explain` reads.
        let review = self.review(&mut session, baseline.as_ref(), &mut checked);
        checked.is_whole = review.is_some();
        let failing = self.test(&mut session, baseline, &accepted, &mut checked)?;
        checked.reports.extend(review);

        let is_fine = checked.damage.is_empty() && due_in(&checked.reports).is_empty();
        if checked.is_whole
            && is_fine
            && let Some(new) = self.ledger.accept(&repo, &accepted)?
        {
            new.broken.clone_from(&checked.broken);
            if let Some(failing) = failing {
                let configuration = passes::configuration(&session.project.args);
                new.failing.insert(configuration, failing);
            }
        }
        Ok(checked)
    }

    /// Runs the tests. Returns those that did not pass, or `None` if some may have had no result.
    fn test(
        &self,
        session: &mut Session<'_>,
        baseline: Option<Baseline>,
        accepted: &AcceptedTree,
        checked: &mut Checked,
    ) -> Result<Option<BTreeSet<TestId>>> {
        let repo = session.repo()?.clone();
        let configuration = passes::configuration(&session.project.args);
        let failed_then = accepted.failing.get(&configuration).cloned();
        // If it is not known what failed at the baseline, the changed files show whom to blame.
        let mut changed = None;
        if let (Some(baseline), None) = (&baseline, &failed_then) {
            changed = Some(changed_files(&repo, baseline)?);
        }
        let tree = repo.state()?.digest;
        let request = test::Request {
            tests: Tests::Changed,
            diagnose: Some(true),
            allow: vec![Allowance::Flaky, Allowance::Preexisting],
            accepted: baseline.map(|baseline| Accepted {
                baseline,
                failing: failed_then,
                waived: accepted.waived.clone(),
            }),
            ..test::Request::default()
        };
        let report = test::run_in(session, &request).context("the tests could not be run")?;
        checked.is_whole &= report.run.complete;
        checked.notes.extend(notes_on(&report));
        let failing = failing_in(&report);
        let due = due_in(std::slice::from_ref(&report));
        let ids: BTreeSet<String> = due.iter().map(|test| test.id.to_string()).collect();
        let mut is_as_found = false;
        if let Some(files) = changed {
            let is_untouched = !files
                .iter()
                .any(|file| file.starts_with(self.ledger.folder()));
            is_as_found = files.is_empty() || is_untouched && ids.is_subset(&accepted.broken);
        }
        if is_as_found && !due.is_empty() && !has_any_passed(&due, session, &tree) {
            // A crash or a build error is never excused, but the agent has not touched this workspace.
            let note = format!("failing before the agent changed anything: {}", names(&due));
            checked.broken = ids;
            checked.notes.push(note);
        } else {
            checked.reports.push(report);
        }
        Ok(failing)
    }

    /// Reads the change for weakened tests. `None` if that cannot be done.
    fn review(
        &mut self,
        session: &mut Session<'_>,
        baseline: Option<&Baseline>,
        checked: &mut Checked,
    ) -> Option<Report> {
        let mut compare = || {
            let baseline = baseline.context("the repository has no commit yet")?;
            let under_test = UnderTest::resolve(session, &Subject::WorkingTree)?;
            let request = gate::Request::reading(self.request.is_lenient);
            gate::compare(&request, session, &under_test, baseline)
        };
        match compare() {
            Ok(report) => {
                let mut for_review: Vec<&TestAnalysis> = report.per_test_analysis.iter().collect();
                for_review.retain(|finding| finding.allowed.is_some());
                if !for_review.is_empty() {
                    checked
                        .notes
                        .push(format!("to review: {}", names(&for_review)));
                }
                Some(report)
            }
            Err(error) => {
                let trouble =
                    self.after_trouble(&error.context("weakened tests cannot be looked for"));
                checked.damage.extend(trouble.damage);
                checked.notes.extend(trouble.notes);
                None
            }
        }
    }

    /// What to report when an error stopped the check. The turn is blamed if it has changed a file
    /// on which the check depends.
    fn after_trouble(&mut self, error: &anyhow::Error) -> Checked {
        let repo = self.checkout;
        let mut changed = Vec::new();
        if !must_stop()
            && let Ok(Some(reference)) = self.ledger.reference(repo)
        {
            changed = changed_files(repo, &reference.baseline).unwrap_or_default();
        }
        changed.retain(|file| is_read_by_the_check(file));
        let mut checked = Checked::default();
        match changed.first() {
            Some(file) => checked.damage.push(damage(file, error)),
            None => checked.notes = Verdict::unchecked(error).notes,
        }
        checked
    }
}

/// The baseline's configuration. A turn that spoils the file is sent back, and one that edits it is
/// reported, since its rules hold from the next turn on.
fn rules(
    session: &Session<'_>,
    baseline: Option<&Baseline>,
    checked: &mut Checked,
) -> Result<Config> {
    let (repo, root) = (session.repo()?, &session.project.workspace.root);
    let todays = load_config(root);
    let Some(baseline) = baseline else {
        return todays;
    };
    let file = repo.workspace().join(config::FILE);
    let is_edited = changed_files(repo, baseline)?.contains(&file);
    match todays {
        Err(error) if is_edited => checked.damage.push(damage(&file, &error)),
        Err(error) => checked
            .notes
            .push(format!("the configuration is not used: {error:#}")),
        Ok(_) if is_edited => checked
            .notes
            .push(format!("this change edits {}", file.display())),
        Ok(_) => {}
    }
    let accepted = Config::in_version(&baseline.tree(repo)?, repo.workspace());
    masking_by(accepted.unwrap_or_default(), root)
}

/// Whether the file holds cargo's, rustup's, nextest's or our own settings. Sources do not count,
/// since one that cannot be read fails the build.
fn is_read_by_the_check(file: &Path) -> bool {
    let names = ["Cargo.toml", LOCK_FILE, ".cargo", ".config"];
    for name in names.iter().chain(&TOOLCHAIN_FILES) {
        if file.iter().any(|part| part == *name) {
            return true;
        }
    }
    false
}

/// Tells the agent that its edit of `file` has broken the check.
fn damage(file: &Path, error: &anyhow::Error) -> String {
    let problem = anyhow!("{error:#}").context(format!(
        "The tests cannot be checked since your change, which edits {}",
        file.display()
    ));
    format!("{problem:#}")
}

/// Whether one of these tests is on record as passing on the files that have this digest.
fn has_any_passed(tests: &[&TestAnalysis], session: &Session<'_>, tree: &str) -> bool {
    let Some(store) = &session.store else {
        return false;
    };
    let (record, _) = store.passes();
    let configuration = passes::configuration(&session.project.args);
    (tests.iter()).any(|test| record.saw_pass(tree, &configuration, &test.id))
}
