name: Drift
on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # From another repository: OWNER/driftd/deploy/action@COMMIT
      - id: driftd
        uses: ./deploy/action
        with:
          config: driftd.yaml
        env:
          PG_DSN: ${{ secrets.PG_DSN }}
      - if: failure() && steps.driftd.outputs.exit-code == '1'
        run: echo "The copy has drifted. See the summary."
