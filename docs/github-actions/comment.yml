# Judges a pull request's results, comments, and sets the "nam-prof" status on its commit.
#
# This has a write token, so it runs main's code and rules, never the fork's. Of the fork's
# work it takes one file, as data. The commit, the date and the number come from GitHub.
name: Benchmark comment

on:
  workflow_run:
    workflows: [Benchmark]
    types: [completed]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion == 'success'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      pull-requests: write
      statuses: write
    env:
      # Values reach the scripts only as variables: a branch's name can hold shell code.
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      RUN: ${{ github.event.workflow_run.id }}
      SHA: ${{ github.event.workflow_run.head_sha }}
      DATE: ${{ github.event.workflow_run.created_at }}
      HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: results
          path: store
          persist-credentials: false
      - name: Install
        run: pipx install .
      - name: Fetch the results
        run: |
          # The archive is never unpacked, and both it and the file are bounded.
          id=$(gh api "repos/$GH_REPO/actions/runs/$RUN/artifacts?name=results" | jq -e '.artifacts[0].id')
          gh api "repos/$GH_REPO/actions/artifacts/$id/zip" | head -c 8M > results.zip
          unzip -p results.zip results.namprof 2> /dev/null | head -c 8M > bounded
          mv bounded results.namprof
      - name: Judge and comment
        run: |
          # The runner obeys some lines in a log, and the fork's names get printed.
          echo "::stop-commands::$(openssl rand -hex 16)"

          # A run that a later push has overtaken finds no pull request, and says nothing.
          gh api --method GET "repos/$GH_REPO/pulls" --raw-field head="$HEAD" > pulls.json
          jq -e 'map(select(.head.sha == env.SHA))[0]' pulls.json > pull.json || exit 0

          # This copy of the store is never pushed.
          nam-prof history add store results.namprof --commit "$SHA" --date "$DATE" --target qemu --suite demo
          if jq -e 'any(.labels[]; .name == "accept-slowdown")' pull.json > /dev/null; then
            nam-prof history accept store
          fi
          nam-prof history comment store -o comment.md
          nam-prof history check store && state=success || state=failure

          gh api --silent "repos/$GH_REPO/statuses/$SHA" --raw-field context=nam-prof --raw-field state="$state"
          gh pr comment "$(jq .number pull.json)" --body-file comment.md --edit-last --create-if-none
