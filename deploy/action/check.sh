#!/usr/bin/env bash
# Runs driftd on $CONFIG and the names in $ONLY, adds its report to the job's summary, and exits as it did.
set -euo pipefail

arguments=("--config=$CONFIG" --format=markdown)
while IFS= read -r name; do
  [[ -z $name ]] || arguments+=("--only=$name")
done <<<"$ONLY"

report=$(mktemp --tmpdir="$RUNNER_TEMP" --suffix=.md)
code=0
"$RUNNER_TEMP/driftd/bin/driftd" run "${arguments[@]}" >"$report" || code=$?
[[ -s $report ]] || echo "driftd gave no verdict (exit code $code). The step's log has the cause." >"$report"
cat "$report" >>"$GITHUB_STEP_SUMMARY"
printf 'exit-code=%s\nreport=%s\n' "$code" "$report" >>"$GITHUB_OUTPUT"
exit "$code"
