# Measures the firmware on QEMU. On main it also records the results, gates on them and
# publishes the page. comment.yml does the rest for pull requests.
name: Benchmark

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # The only job that runs a fork's code. It has no write token and no secret.
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        run: |
          sudo apt-get update
          sudo apt-get install -y qemu-system-arm gcc-arm-none-eabi libnewlib-arm-none-eabi
          pipx install .  # In your project: a pinned nam-prof, here and in the other jobs.
      - name: Build
        # In your project: your own build, with -DNAM_PROFILING and the qemu clock.
        run: make -f firmware/examples/wavenet/Makefile ELF=firmware.elf
      - name: Measure
        run: nam-prof capture --qemu firmware.elf -o results.namprof
      - uses: actions/upload-artifact@v4
        with:
          name: results
          path: results.namprof
          if-no-files-found: error

  record:
    if: github.event_name == 'push'
    needs: measure
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: read
    outputs:
      recorded: ${{ steps.page.outputs.recorded }}
    env:
      GH_TOKEN: ${{ github.token }}
      SHA: ${{ github.sha }}
      DATE: ${{ github.event.head_commit.timestamp }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: results
          path: store
      - uses: actions/download-artifact@v4
        with:
          name: results
      - name: Install
        run: pipx install .
      - name: Record
        run: |
          nam-prof history add store results.namprof --commit "$SHA" --date "$DATE" --target qemu --suite demo
          gh api "repos/$GITHUB_REPOSITORY/commits/$SHA/pulls" > pulls.json
          if jq -e 'any(.[].labels[]; .name == "accept-slowdown")' pulls.json > /dev/null; then
            nam-prof history accept store
          fi
      - name: Push
        working-directory: store
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git add --all
          git commit --quiet --message "Add the results of $SHA"
          # Jobs never write the same file, so a lost race needs only another try.
          for _ in 1 2 3 4 5; do
            git pull --quiet --rebase origin results && git push --quiet origin HEAD:results && exit
          done
          exit 1
      - name: Draw the page
        id: page
        run: |
          mkdir site
          nam-prof history page store -o site/index.html
          echo recorded=true >> "$GITHUB_OUTPUT"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - name: Gate
        run: nam-prof history check store --commit "$SHA"

  publish:
    # The page matters most when the gate has failed.
    if: ${{ !cancelled() && needs.record.outputs.recorded == 'true' }}
    needs: record
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v4
        id: deploy
