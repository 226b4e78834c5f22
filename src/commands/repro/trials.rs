//! Finds the test, and runs it with and without the fix.

use anyhow::Result;

use super::Fix;
use crate::checkout::Tree;
use crate::classify::{Classifier, signature_text};
use crate::commands::session::Session;
use crate::diagnose::Hint;
use crate::experiment::{Bench, Slot};
use crate::model::ReproOutcome::{self, CompileError, Pass, TestDiscoveryError};
use crate::model::{Failure, ReproPhase, ReproRun, ReproVerdict, Reproduction};
use crate::parse::backtrace;
use crate::process::{Exit, interrupted};
use crate::repro::{Bug, Judgement, WithFix, conclude, judge, next_action};
use crate::run::{self, Apart, Build, Observer, Settings, Suite};
use crate::source::catalog::Catalog;

const TOP_FRAMES: usize = 5;
const EXCERPT_LINES: usize = 40;
const LONGEST_LINE: usize = 400;

pub struct Trials<'a> {
    pub session: &'a Session,
    pub observer: &'a mut dyn Observer,
    pub classifier: &'a Classifier,
    pub catalog: Option<&'a Catalog>,
    pub bug: &'a Bug,
    pub runs: u16,
    pub record: Vec<ReproRun>,
}

/// One run: how it was judged, and what identifies its failure.
type Trial = (Judgement, Option<String>);

/// A test, with its suite and that suite's list.
type Found = (Suite, String, Vec<String>);

impl Trials<'_> {
    pub fn make(mut self, wanted: &str, fix: Option<&Fix>) -> Result<Reproduction> {
        let trials = self.phase(
            ReproPhase::WorkingTree,
            wanted,
            &self.session.settings,
            self.runs,
        )?;
        let failure = trials
            .iter()
            .filter(|(it, _)| it.outcome != Pass)
            .max_by_key(|(it, _)| it.is_related);
        let with_fix = match (fix, failure.and_then(|(_, likeness)| likeness.as_ref())) {
            (Some(fix), Some(likeness)) => self.with_fix(
                wanted,
                fix,
                likeness,
                trials.iter().all(|(it, _)| it.outcome != Pass),
            )?,
            _ => WithFix::NotTried,
        };
        let judgements: Vec<_> = trials.into_iter().map(|(judgement, _)| judgement).collect();
        let (verdict, outcome, reason) = conclude(&judgements, &with_fix);
        Ok(Reproduction {
            verdict,
            outcome,
            test: self.mask(wanted),
            reason: self.mask(&reason),
            next_action: next_action(outcome, verdict == ReproVerdict::Reproduced).to_owned(),
            failed: judgements
                .iter()
                .filter(|judgement| judgement.outcome != Pass)
                .count(),
            attempts: judgements.len(),
            runs: self.record,
        })
    }

    fn with_fix(
        &mut self,
        wanted: &str,
        fix: &Fix,
        likeness: &str,
        is_steady: bool,
    ) -> Result<WithFix> {
        let session = self.session;
        let mut in_copy = |phase, tree: &Tree, runs| {
            let bench = Bench::with(tree, Slot::Patched, &fix.repo, &session.settings)?;
            self.phase(phase, wanted, &bench.settings, runs)
        };
        if is_steady
            && in_copy(ReproPhase::Copy, &fix.unfixed, 1)?
                .iter()
                .any(|(_, found)| found.is_none())
        {
            return Ok(WithFix::Unclear(
                "it does not fail in a copy even without the fix, so the fix proves nothing"
                    .to_owned(),
            ));
        }
        let trials = in_copy(ReproPhase::WithFix, &fix.fixed, u16::MAX)?;
        Ok(
            match trials
                .iter()
                .find(|(judgement, _)| judgement.outcome != Pass)
            {
                None => WithFix::Vanishes,
                Some(_)
                    if trials
                        .iter()
                        .any(|(_, found)| found.as_deref() == Some(likeness)) =>
                {
                    WithFix::FailsAlike
                }
                Some((judgement, None)) => {
                    WithFix::Unclear(format!("with the fix {}", judgement.reason))
                }
                Some(_) => WithFix::Unclear("with the fix it fails in another way".to_owned()),
            },
        )
    }

    /// Builds, and makes up to `most` of the runs that were asked for.
    fn phase(
        &mut self,
        phase: ReproPhase,
        wanted: &str,
        settings: &Settings,
        most: u16,
    ) -> Result<Vec<Trial>> {
        if phase != ReproPhase::WorkingTree {
            self.observer.experiment(if phase == ReproPhase::Copy {
                "a copy of the working tree"
            } else {
                "the fix"
            });
        }
        let found = match run::build(settings, self.observer)? {
            Build::Ready(suites) => self.find(suites, wanted, settings),
            Build::Failed(failures) => {
                return Ok(vec![self.not_run(
                    phase,
                    CompileError,
                    "it does not compile",
                    failures.first(),
                )]);
            }
            Build::Interrupted => Err("it was interrupted".to_owned()),
        };
        let (suite, test, all) = match found {
            Ok(found) => found,
            Err(reason) => return Ok(vec![self.not_run(phase, TestDiscoveryError, &reason, None)]),
        };
        let mut trials = Vec::new();
        while trials.len() < usize::from(most.min(self.runs)) && !interrupted() {
            let apart = run::run_apart(&suite, &test, &all, settings, self.observer)?;
            trials.push(self.judge(phase, &apart));
        }
        Ok(trials)
    }

    /// By its id or its name, or else by the end of its name.
    fn find(
        &mut self,
        suites: Vec<Suite>,
        wanted: &str,
        settings: &Settings,
    ) -> Result<Found, String> {
        // Listing doctests is slow, and a custom harness may answer by running; so those come last.
        let (plain, others): (Vec<_>, Vec<_>) = suites.into_iter().partition(Suite::is_libtest);
        for suites in [plain, others] {
            let lists: Vec<_> = suites
                .iter()
                .map(|suite| run::list(suite, settings, self.observer))
                .collect();
            let all = || {
                suites
                    .iter()
                    .zip(&lists)
                    .flat_map(|(suite, list)| list.iter().map(move |test| (suite, test, list)))
            };
            let exact: Vec<_> = all()
                .filter(|(suite, test, _)| {
                    *test == wanted || format!("{} {test}", suite.name) == wanted
                })
                .collect();
            let by_end = || {
                all()
                    .filter(|(_, test, _)| ends_with_path(test, wanted))
                    .collect()
            };
            match &(if exact.is_empty() { by_end() } else { exact })[..] {
                [] => {}
                [(suite, test, list)] => {
                    return Ok(((*suite).clone(), (*test).clone(), (*list).clone()));
                }
                several => {
                    let ids: Vec<_> = several
                        .iter()
                        .map(|(suite, test, _)| format!("`{} {test}`", suite.name))
                        .collect();
                    return Err(format!("several tests have that name: {}", ids.join(", ")));
                }
            }
        }
        Err(format!("no test is called `{wanted}`"))
    }

    fn judge(&mut self, phase: ReproPhase, apart: &Apart) -> Trial {
        let failure = apart.failure.as_ref();
        let mut frames = failure
            .map(|it| backtrace::frames(&it.output, it.site()))
            .unwrap_or_default();
        let judgement = match failure {
            Some(failure) if failure.does_not_compile => {
                Judgement::unrelated(CompileError, "it does not compile")
            }
            Some(failure) => judge(
                self.bug,
                failure,
                &Hint::of_error(failure, self.classifier),
                &frames,
                self.catalog,
            ),
            None if apart.passed => Judgement::unrelated(Pass, "the test passes"),
            None => {
                Judgement::unrelated(TestDiscoveryError, "the binary gave no result for the test")
            }
        };
        frames.truncate(TOP_FRAMES);
        let is_as_hoped = if phase == ReproPhase::WithFix {
            apart.passed
        } else {
            judgement.is_related && judgement.matches_in_full
        };
        self.record.push(ReproRun {
            phase,
            command: self.mask(&apart.command),
            rerun: Some(self.mask(&apart.rerun)),
            exit_code: if let Exit::Code(code) = apart.exit {
                Some(code)
            } else {
                None
            },
            outcome: judgement.outcome,
            relevance: self.mask(&judgement.reason),
            message: self.excerpt(failure.map_or("", |failure| &failure.error.message)),
            stdout: self.excerpt(&apart.stdout),
            stderr: self.excerpt(&without_backtraces(&apart.stderr)),
            frames,
            next_action: next_action(judgement.outcome, is_as_hoped).to_owned(),
        });
        (judgement, failure.map(signature_text))
    }

    fn not_run(
        &mut self,
        phase: ReproPhase,
        outcome: ReproOutcome,
        reason: &str,
        failure: Option<&Failure>,
    ) -> Trial {
        self.record.push(ReproRun {
            phase,
            command: self.mask(&self.session.settings.args.command_line()),
            rerun: None,
            exit_code: failure.map(|_| 101),
            outcome,
            relevance: self.mask(reason),
            message: self.excerpt(failure.map_or("", |failure| &failure.error.message)),
            stdout: String::new(),
            stderr: self.excerpt(failure.map_or("", |failure| &failure.output)),
            frames: Vec::new(),
            next_action: next_action(outcome, false).to_owned(),
        });
        (Judgement::unrelated(outcome, reason), None)
    }

    fn mask(&self, text: &str) -> String {
        self.session.masker.mask(text).into_owned()
    }

    /// The last lines, where the error is.
    fn excerpt(&self, text: &str) -> String {
        let masked = self.mask(text);
        let lines: Vec<String> = masked
            .trim_matches('\n')
            .lines()
            .map(|line| line.chars().take(LONGEST_LINE).collect())
            .collect();
        let cut = lines.len().saturating_sub(EXCERPT_LINES);
        let mark = (cut > 0).then(|| format!("[... {cut} lines cut ...]"));
        mark.iter()
            .chain(&lines[cut..])
            .cloned()
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// A doctest, `FILE - PATH (line N)`, goes by the path of its item.
fn ends_with_path(test: &str, wanted: &str) -> bool {
    let item = test
        .split_once(" - ")
        .and_then(|(_, rest)| rest.rsplit_once(" (line "));
    format!("::{}", item.map_or(test, |(path, _)| path)).ends_with(&format!("::{wanted}"))
}

/// The frames are listed apart, and would push the error out of the excerpt.
fn without_backtraces(stderr: &str) -> String {
    let mut in_trace = false;
    let is_kept = |line: &&str| {
        in_trace = *line == "stack backtrace:"
            || in_trace && (line.starts_with(' ') || line.contains("RUST_BACKTRACE"));
        !in_trace
    };
    stderr
        .lines()
        .filter(is_kept)
        .collect::<Vec<_>>()
        .join("\n")
}
