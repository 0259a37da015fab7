# Runs the tasks of a committed tasks.toml in shards, and joins the results. See docs/cost.md.
name: Eval
on: workflow_dispatch
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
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
          fetch-depth: 0 # the tasks are past commits
          persist-credentials: false
      # Install the project's dependencies here.
      - working-directory: project
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          SHARD: ${{ matrix.shard }}
        run: bungyo eval --tasks tasks.toml --budget 200 --shard "$SHARD/4" --json > "../shard-$SHARD.json"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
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
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: bungyo eval merge shard-*.json --html eval.html
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: eval.html
