# Does a backlog, and pushes a branch for each finished item. See docs/automation.md.
name: Queue
on:
  workflow_dispatch:
    inputs:
      list:
        description: A Markdown list in the repository. Leave it empty for the open issues labelled "bungyo"
      budget:
        description: Dollars for all shards together
        default: "20"
permissions:
  contents: write
  issues: read
concurrency: queue # two runs at once would both pay for an item
jobs:
  queue:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.BUNGYO_REPOSITORY }}
          ref: ${{ vars.BUNGYO_REF }}
          path: bungyo
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: bungyo/go.mod
          cache-dependency-path: bungyo/go.sum
      - run: go install -C bungyo .
      - uses: actions/checkout@v5
        with:
          path: project
          fetch-depth: 0 # a finished item is known by its branch
          persist-credentials: false
      # Install the project's dependencies here.
      - name: List
        working-directory: project
        env:
          GH_TOKEN: ${{ github.token }}
          LIST: ${{ inputs.list }}
        run: |
          if [ -n "$LIST" ]; then
            cp -- "$LIST" "$RUNNER_TEMP/list"
          else
            gh issue list --label bungyo --limit 1000 --json number,title,body > "$RUNNER_TEMP/list"
          fi
      # This step has the models' keys, and no token that can push.
      - name: Work
        working-directory: project
        timeout-minutes: 330 # under the job's limit, so that there is time to push
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          BUDGET: ${{ inputs.budget }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          git config user.name "github-actions[bot]" # runners have no git identity
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          exec bungyo queue "$RUNNER_TEMP/list" --batch --budget "$BUDGET" --shard "$SHARD" > "$RUNNER_TEMP/table"
      - name: Push
        if: always()
        working-directory: project
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git for-each-ref --format='%(refname) %(trailers:key=Bungyo-Status,valueonly,separator=)' refs/heads/bungyo/ |
            awk '$2 == "finished" { print $1 }' | xargs -r git push --no-verify origin
      - name: Summarise
        if: always()
        # The indent makes a code block, so that the summary shows a model's words as text.
        run: sed 's/^/    /' "$RUNNER_TEMP/table" >> "$GITHUB_STEP_SUMMARY"
