name: driftd
description: Checks that copies of tables match their source, and writes the report to the job's summary.

inputs:
  config:
    description: The configuration file or folder.
    default: driftd.yaml
  only:
    description: The comparisons to check, one on each line. All by default.
    default: ""
  package:
    description: >-
      The path or https URL of a tar.gz from `make package`. Without one, driftd is built from this action's own
      commit, which takes some minutes, and is then cached.
    default: ""

outputs:
  exit-code:
    description: 0 in sync, 1 drift, 2 no verdict, 3 bad configuration. The step fails unless it is 0.
    value: ${{ steps.check.outputs.exit-code }}
  report:
    description: The path of the Markdown report, which fits a pull-request comment.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: sources
      if: inputs.package == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        digest=$(find CMake* environment.yml config connectors core daemon deploy -type f | sort | xargs sha256sum | sha256sum)
        echo "digest=${digest%% *}" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.package == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/driftd
        key: driftd-${{ steps.sources.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
      env:
        PACKAGE: ${{ inputs.package }}
    # Saved before the check, since drift fails the job.
    - if: inputs.package == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/driftd
        key: driftd-${{ steps.sources.outputs.digest }}
    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/check.sh"'
      env:
        CONFIG: ${{ inputs.config }}
        ONLY: ${{ inputs.only }}
