- id: failure-classify
  name: cargo failure-classify
  description: Tests what is staged, and sorts the failures. Needs cargo-failure-classify to be installed.
  language: system
  # The summary is on stderr; stdout has only the JSON report.
  entry: sh -c 'exec cargo failure-classify --staged "$@" >/dev/null' failure-classify
  args: [--workspace]
  pass_filenames: false
  # Any file can be a test's fixture, and a commit that only deletes has no file to match.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: failure-classify-gate
  name: cargo failure-classify gate
  description: Rejects a commit that weakens the tests, and builds nothing. Needs cargo-failure-classify to be installed.
  language: system
  # A first commit has no base, and no test to weaken.
  entry: sh -c 'git rev-parse -q --verify HEAD >/dev/null || exit 0; exec cargo-failure-classify gate check --staged --static "$@" >/dev/null' failure-classify-gate
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: failure-classify-changed
  name: cargo failure-classify (changed)
  description: Runs the tests that what is staged can reach. Builds the program the first time.
  language: rust
  entry: sh -c 'exec cargo-failure-classify --staged --changed "$@" >/dev/null' failure-classify
  args: [--workspace]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: failure-classify-push
  name: cargo failure-classify (push)
  description: Runs the tests that what is being pushed can reach. Builds the program the first time.
  language: rust
  # Neither variable is set when a whole history is pushed.
  entry: sh -c 'exec cargo-failure-classify --commit "${PRE_COMMIT_TO_REF:-${PRE_COMMIT_LOCAL_BRANCH:-HEAD}}" ${PRE_COMMIT_FROM_REF:+--base "$PRE_COMMIT_FROM_REF"} --changed "$@" >/dev/null' failure-classify
  args: [--workspace]
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
