//! Reads the versions that are compared, and what the change between them says about each failure.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use similar::{Algorithm, DiffOp, DiffTag};

use super::request::{DiagnoseOptions, Origin};
use super::subject::Subject;
use crate::copy::IgnoredFiles;
use crate::diagnose::{ChangeFacts, FailedIn, Versions};
use crate::git::{Baseline, Tree};
use crate::model::{Failure, Files, Line, Snapshot, SpecLink, SpecStatus};
use crate::source::hunks::Hunk;
use crate::source::{Carried, Change, Helpers, Specification, StatementFiles, TestEdit};
use crate::text::compare;

/// To find a test's helpers takes a reading of its whole target, which is not done for more failures.
const MAX_PACKED: usize = 20;

/// Splits the change into its halves, and notes what it did to each subject.
pub fn read(
    origin: &Origin<'_>,
    baseline: &Baseline,
    ignored: &IgnoredFiles,
    options: &DiagnoseOptions<'_>,
    subjects: &mut [Subject<'_>],
) -> Result<Versions<Tree>> {
    let (working, at_base) = (&origin.tree, &baseline.tree(origin.repo)?);
    let changed = at_base.changed_paths(working);
    let change = Change::between(at_base, working, &changed);
    let mut versions = Versions {
        base: baseline.base.clone(),
        workspace: origin.repo.workspace().to_owned(),
        working: working.clone(),
        at_base: at_base.clone(),
        old_tests_on_new_code: working.edited(&change.old_tests_on_new_code()),
        new_tests_on_old_code: working.edited(&change.new_tests_on_old_code()),
    };
    let hunks = change.hunks();
    let newer_ignored_file = ignored.written_after(&changed);
    let mut reader = Reader {
        versions: &versions,
        change: &change,
        common: ChangeFacts {
            base_name: versions.base.name.clone(),
            tests_changed: versions.old_tests_on_new_code != *working,
            product_changed: versions.new_tests_on_old_code != *working,
            only_dependencies_changed: changes_only_dependencies(&hunks),
            not_isolated: shortfalls(&versions, ignored),
            has_ignored_files: ignored.holds_a_file(),
            newer_ignored_file: newer_ignored_file.map(|file| file.display().to_string()),
            ..ChangeFacts::default()
        },
        old_spec: Specification::in_version(at_base, &versions.workspace, options.spec),
        statements: StatementFiles::new(working, &versions.workspace),
        diffs: HashMap::new(),
    };
    for subject in subjects.iter_mut() {
        reader.note(subject);
    }
    let edits_data = hunks.iter().any(|hunk| {
        hunk.is_test && hunk.file.extension() != Some("rs".as_ref()) && !hunk.is_of_a_manifest()
    });
    // Under a budget, or before an excuse, every cause is found before any search begins.
    let may_wait_for_a_search = options.budget.is_none() && !options.effort.may_allow;
    if may_wait_for_a_search && !edits_data {
        note_distant_test_edits(&versions, subjects);
    }
    if let Some(carried) = with_only_the_new_tests(&versions, subjects) {
        versions.new_tests_on_old_code = carried;
    }
    Ok(versions)
}

/// Finds the tests that the change's edits to test code leave alone, with all their helpers.
fn note_distant_test_edits(versions: &Versions<Tree>, subjects: &mut [Subject<'_>]) {
    if subjects.len() > MAX_PACKED {
        return;
    }
    for subject in subjects {
        let change = &mut subject.facts.change;
        if !change.tests_changed
            || !change.product_changed
            || change.is_new_test
            || change.is_edited_test
        {
            continue;
        }
        let carried = Carried::pack(
            &versions.working,
            &versions.workspace,
            &[&subject.case.failure],
        );
        change.test_edits_are_beside_it =
            carried.is_some_and(|carried| carried.is_unchanged_in(&versions.at_base));
    }
}

/// The base with the failing tests in it, if these are all new and of one suite. Other new tests, which
/// may call what the base lacks, must not keep them from being built.
fn with_only_the_new_tests(versions: &Versions<Tree>, subjects: &[Subject<'_>]) -> Option<Tree> {
    let suite = &subjects.first()?.case.failure.suite;
    let mut failures: Vec<&Failure> = Vec::new();
    for subject in subjects {
        let (change, failure) = (&subject.facts.change, &subject.case.failure);
        if !(change.is_new_test || change.is_new_check)
            || !change.product_changed
            || failure.suite != *suite
        {
            return None;
        }
        failures.push(failure);
    }
    let carried = Carried::pack(&versions.working, &versions.workspace, &failures)?;
    Some(
        versions
            .at_base
            .edited(&carried.edits_to(&versions.at_base, Helpers::Todays)?),
    )
}

fn changes_only_dependencies(hunks: &[Hunk]) -> bool {
    let mut of_the_product = hunks.iter().filter(|hunk| !hunk.is_test).peekable();
    of_the_product.peek().is_some() && of_the_product.all(Hunk::is_of_a_manifest)
}

/// What every copy of the base lacks, in words.
fn shortfalls(versions: &Versions<Tree>, ignored: &IgnoredFiles) -> Vec<String> {
    let mut shortfalls: Vec<String> = ignored.shortfall().into_iter().collect();
    if let Some(file) = versions.at_base.undownloaded_file(&versions.working) {
        let (file, commit) = (file.display(), versions.base.short_commit());
        shortfalls.push(format!(
            "Git LFS has not downloaded its {file}; run `git lfs fetch origin {commit}`"
        ));
    }
    shortfalls
}

/// Reads the change for one failure after another, and no file twice.
struct Reader<'a> {
    versions: &'a Versions<Tree>,
    change: &'a Change<'a>,
    /// What holds for every failure.
    common: ChangeFacts,
    old_spec: Specification,
    statements: StatementFiles<'a>,
    diffs: HashMap<PathBuf, Vec<DiffOp>>,
}

impl Reader<'_> {
    fn note(&mut self, subject: &mut Subject<'_>) {
        let (failure, facts) = (&subject.case.failure, &mut subject.facts);
        let definition = Line::of(failure.definition.as_ref(), &self.versions.workspace);
        let definition = definition.as_ref().map(Line::parts);
        let failed_at = Line::of(failure.error.location.as_ref(), &self.versions.workspace);
        let failed_at = failed_at.as_ref().map(Line::parts);

        let edit = definition.map(|(file, line)| self.change.test_edit(file, line));
        facts.compare_with(ChangeFacts {
            is_new_test: edit == Some(TestEdit::New),
            is_edited_test: edit == Some(TestEdit::Edited),
            is_new_check: facts.has_a_name && self.change.is_new_check(definition, failed_at),
            changed_clause: changed_clause(&facts.spec, &self.old_spec),
            is_ambiguous: facts.can_run_alone && self.statements.is_ambiguous(failure),
            ..self.common.clone()
        });
        facts.failed_in =
            match failed_at.and_then(|(file, line)| self.change.is_test_code(file, line)) {
                Some(true) => FailedIn::Test,
                Some(false) => FailedIn::Product,
                None => FailedIn::Elsewhere,
            };

        // A doctest's panic is placed in the program that rustdoc wrote.
        let is_in_source = facts.can_run_alone && failure.site().is_some();
        subject.lines_at_base = match failed_at {
            Some((file, line)) if is_in_source => former_lines(self.diff_of(file), line),
            _ => None,
        };
        subject.failure_at_base = None;
    }

    /// Of its trimmed lines. It is empty unless both versions have the file.
    fn diff_of(&mut self, file: &Path) -> &[DiffOp] {
        let versions = self.versions;
        self.diffs.entry(file.to_owned()).or_insert_with(|| {
            let (Some(old), Some(new)) = (versions.at_base.text(file), versions.working.text(file))
            else {
                return Vec::new();
            };
            let old: Vec<&str> = old.lines().map(str::trim).collect();
            let new: Vec<&str> = new.lines().map(str::trim).collect();
            compare(Algorithm::Patience, &old, &new)
        })
    }
}

/// The id of the first link whose clause read otherwise at the base.
fn changed_clause(links: &[SpecLink], old: &Specification) -> Option<String> {
    for link in links {
        let was = old.link(&link.id).clause;
        if link.status == SpecStatus::Found && was.is_some() && was != link.clause {
            return Some(link.id.clone());
        }
    }
    None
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
