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
  # A first commit has no base, and no test to weaken. Git sets GIT_INDEX_FILE in a commit. Without
  # it and with nothing staged, as in CI, the branch is compared with where it began.
  entry: >-
    sh -c 'git rev-parse -q --verify HEAD >/dev/null || exit 0;
    if [ -n "$PRE_COMMIT_FROM_REF" ]; then
    base=$(git merge-base "$PRE_COMMIT_FROM_REF" "${PRE_COMMIT_TO_REF:-HEAD}") || exit;
    set -- --base "$base" "$@";
    elif [ -n "$GIT_INDEX_FILE" ] || ! git diff --cached --quiet || ! git rev-parse -q --verify HEAD^ >/dev/null; then
    set -- --staged "$@"; fi;
    exec cargo-failure-classify gate check --static "$@" >/dev/null' failure-classify-gate
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: failure-classify-changed
  name: cargo failure-classify (changed)
  description: Tests what is staged, except the suites that have passed on it. Builds the program the first time.
  language: rust
  entry: sh -c 'exec cargo-failure-classify --staged --changed "$@" >/dev/null' failure-classify
  args: [--workspace]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: failure-classify-push
  name: cargo failure-classify (first pushed ref)
  description: Tests the first ref of a push, except the suites that have passed on it. Builds the program the first time.
  language: rust
  # pre-commit tells its hooks of only one ref. Neither variable is set when a whole history is pushed.
  entry: sh -c 'exec cargo-failure-classify --commit "${PRE_COMMIT_TO_REF:-${PRE_COMMIT_LOCAL_BRANCH:-HEAD}}" ${PRE_COMMIT_FROM_REF:+--base "$PRE_COMMIT_FROM_REF"} --changed "$@" >/dev/null' failure-classify
  args: [--workspace]
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
