# Copy this to .github/workflows/omdcheck.yml, and fill in the three places that say so.
name: omdcheck
on:
  pull_request:
    # A label runs the gate again: with `algorithm-change`, a pull request may change behaviour on purpose,
    # or add or rename a subject.
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # Fill in: omdcheck is not on PyPI, so give its repository and a commit, or the path of a copy in yours.
      OMDCHECK: git+https://example.com/omdcheck.git@COMMIT
    steps:
      # This checks out the pull request merged into its base branch, so HEAD^1 is the tip of that branch.
      - uses: actions/checkout@v6
        with:
          # With submodules, set `submodules: recursive` and `fetch-depth: 0`. A shallow one lacks its old commit.
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # Fill in: whatever else your code imports, such as `-r requirements.txt`, or `.` if the repository is a package.
      - run: pip install "$OMDCHECK" matplotlib
      # Fill in: your subject and its kind. With subjects listed in pyproject.toml, leave both out.
      # If the adapter is newer than the code that it wraps, add `--keep adapter.py`.
      - run: omdcheck gate adapter.py:Learner --as bandit --against git:HEAD^1 $MODE
        env:
          # A harmless change of a bandit usually passes with a warning, which --strict would make a failure.
          MODE: ${{ contains(github.event.pull_request.labels.*.name, 'algorithm-change') && '--allow-change' || '--strict' }}
      - if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: omdcheck-reports
          path: reports
