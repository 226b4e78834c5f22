//! The versions of the workspace that are compared, and what the change says about a failure.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use similar::{Algorithm, DiffOp, DiffTag};

use super::Subject;
use crate::copy::IgnoredFiles;
use crate::diagnose::{ChangeFacts, Experiment, FailedIn};
use crate::git::{Baseline, Repo, Tree};
use crate::model::{Base, Files, SpecLink, SpecStatus};
use crate::source::{Change, SpecFiles, Specification, Statements, TestEdit};
use crate::text::compare;

pub struct Versions {
    pub base: Base,
    /// From the repository's root.
    pub workspace: PathBuf,
    pub working: Tree,
    pub at_base: Tree,
    old_tests_on_new_code: Tree,
    new_tests_on_old_code: Tree,
}

impl Versions {
    /// Splits the change into its halves, and notes what it did to each subject.
    pub fn read(
        repo: &Repo,
        working: Tree,
        ignored: &IgnoredFiles,
        baseline: Baseline,
        spec: &SpecFiles,
        subjects: &mut [Subject<'_>],
    ) -> Result<Self> {
        let (at_base, base) = (baseline.tree(repo)?, baseline.base);
        let changed = at_base.changed_paths(&working);
        let change = Change::between(&at_base, &working, &changed);
        let newer_ignored_file = ignored.written_after(&changed);
        let old_tests_on_new_code = working.edited(&change.old_tests_on_new_code());
        let new_tests_on_old_code = working.edited(&change.new_tests_on_old_code());

        let workspace = repo.workspace();
        let old_spec = Specification::in_version(&at_base, workspace, spec);
        let hunks = change.hunks();
        let product = Vec::from_iter(hunks.iter().filter(|hunk| !hunk.is_test));
        let only_dependencies_changed =
            !product.is_empty() && product.iter().all(|hunk| hunk.is_of_a_manifest());
        let tests_changed = old_tests_on_new_code != working;
        let product_changed = new_tests_on_old_code != working;
        let undownloaded = at_base.undownloaded_file(&working).map(|file| {
            let (file, commit) = (file.display(), base.short_commit());
            format!("Git LFS has not downloaded its {file}; run `git lfs fetch origin {commit}`")
        });
        let not_isolated = Vec::from_iter(ignored.shortfall().into_iter().chain(undownloaded));
        let (mut diffs, mut statements) = (HashMap::new(), HashMap::new());
        for subject in subjects {
            let (failure, facts) = (&subject.case.failure, &mut subject.facts);
            let [definition, failed_at] = [&failure.definition, &failure.error.location]
                .map(|place| place.as_ref().map(|it| (workspace.join(&it.file), it.line)));
            let (definition, failed_at) = (borrowed(&definition), borrowed(&failed_at));
            let edit = definition.map(|(file, line)| change.test_edit(file, line));

            let is_ambiguous = |(file, line): (&Path, u32)| {
                let site = failed_at.filter(|site| site.0 == file && failure.site().is_some());
                let read = || Statements::read(&working.text(file)?);
                let statements = statements
                    .entry(file.to_owned())
                    .or_insert_with(read)
                    .as_ref();
                statements.is_some_and(|it| it.is_ambiguous(line, site.map(|(_, line)| line)))
            };
            facts.change = ChangeFacts {
                base_name: base.name.clone(),
                is_new_test: edit == Some(TestEdit::New),
                is_edited_test: edit == Some(TestEdit::Edited),
                is_new_check: failure.test.is_some() && change.is_new_check(definition, failed_at),
                tests_changed,
                product_changed,
                only_dependencies_changed,
                changed_clause: changed_clause(&facts.spec, &old_spec),
                not_isolated: not_isolated.clone(),
                has_ignored_files: ignored.holds_a_file(),
                newer_ignored_file: newer_ignored_file.map(|it| it.display().to_string()),
                is_ambiguous: facts.can_run_alone && definition.is_some_and(is_ambiguous),
                ..ChangeFacts::default()
            };
            facts.failed_in =
                match failed_at.and_then(|(file, line)| change.is_test_code(file, line)) {
                    Some(true) => FailedIn::Test,
                    Some(false) => FailedIn::Product,
                    None => FailedIn::Elsewhere,
                };

            // A doctest's panic is placed in the program that rustdoc wrote.
            let is_in_source = facts.can_run_alone && failure.site().is_some();
            subject.lines_at_base = failed_at.filter(|_| is_in_source).and_then(|(file, line)| {
                let diff = diffs
                    .entry(file.to_owned())
                    .or_insert_with(|| line_diff(&at_base, &working, file));
                former_lines(diff.as_ref()?, line)
            });
            subject.failure_at_base = None;
        }
        drop(change);
        Ok(Self {
            base,
            workspace: workspace.to_owned(),
            working,
            at_base,
            old_tests_on_new_code,
            new_tests_on_old_code,
        })
    }

    pub fn tree(&self, experiment: Experiment) -> &Tree {
        match experiment {
            Experiment::Base | Experiment::WholeBase | Experiment::CleanBase => &self.at_base,
            Experiment::OldTestsOnNewCode => &self.old_tests_on_new_code,
            Experiment::NewTestsOnOldCode => &self.new_tests_on_old_code,
            _ => &self.working,
        }
    }

    /// Where the change is all in the tests or all in the product, a graft is a tree that was tried.
    pub fn tried_already(&self, experiment: Experiment) -> Option<Experiment> {
        let grafts = [Experiment::OldTestsOnNewCode, Experiment::NewTestsOnOldCode];
        let mut earlier = [Experiment::Copy, Experiment::Base].into_iter();
        earlier.find(|&it| grafts.contains(&experiment) && self.tree(it) == self.tree(experiment))
    }
}

/// The id of the first link whose clause read otherwise at the base.
fn changed_clause(links: &[SpecLink], old: &Specification) -> Option<String> {
    let has_changed = |link: &&SpecLink| {
        let was = old.link(&link.id).clause;
        link.status == SpecStatus::Found && was.is_some() && was != link.clause
    };
    links.iter().find(has_changed).map(|link| link.id.clone())
}

fn line_diff(old: &Tree, new: &Tree, file: &Path) -> Option<Vec<DiffOp>> {
    let texts = [old.text(file)?, new.text(file)?];
    let [old, new] = texts
        .each_ref()
        .map(|text| Vec::from_iter(text.lines().map(str::trim)));
    Some(compare(Algorithm::Patience, &old, &new))
}

/// The old lines that a new one stands for: itself, those that it replaced, or none.
fn former_lines(diff: &[DiffOp], line: u32) -> Option<Range<u32>> {
    let index = usize::try_from(line.checked_sub(1)?).ok()?;
    let mut operations = diff.iter().map(DiffOp::as_tag_tuple);
    let (tag, mut old, new) = operations.find(|(_, _, new)| new.contains(&index))?;
    if tag == DiffTag::Equal {
        old.start += index - new.start;
        old.end = old.start + 1;
    }
    Some(u32::try_from(old.start + 1).ok()?..u32::try_from(old.end + 1).ok()?)
}

pub fn borrowed(place: &Option<(PathBuf, u32)>) -> Option<(&Path, u32)> {
    place.as_ref().map(|(file, line)| (file.as_path(), *line))
}
