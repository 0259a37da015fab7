# Reviews each pull request. See docs/automation.md.
name: Review
on: pull_request
permissions:
  contents: read
concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true
jobs:
  review:
    # Pull requests from forks and from Dependabot get no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 30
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
          fetch-depth: 0 # the review needs the merge base
          persist-credentials: false
      # Install the project's dependencies here, so that the reviewer can run its tests.
      - name: Review
        working-directory: project
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          BASE: origin/${{ github.base_ref }}
        run: |
          status=0
          bungyo review "$BASE" --json --budget 2 > "$RUNNER_TEMP/events" || status=$?
          # The indent makes a code block, so that the summary shows a model's words as text.
          tail -n 1 "$RUNNER_TEMP/events" | jq -r '.reason // .answer' | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          case $status in
            0) ;;
            5) echo "::error::A finding blocks. See the summary." ;;
            *) echo "::error::The review could not finish. See the summary." ;;
          esac
          exit "$status"
