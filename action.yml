name: capdrill
description: Gate a release on what coding agents really do, or track every release of them.

inputs:
  command:
    description: "`gate` or `track`."
    default: gate
  targets:
    description: The agents to drill, separated by spaces. For the gate, by default those of the claims.
  through:
    description: Drill, judge or track the agents through this gateway, a name or a file.
  rows:
    description: Drill only these rows, separated by spaces. For the gate, `claimed` is those of the claims.
  claims:
    description: Files or folders of claims, one a line.
  policy:
    description: A policy file.
  store:
    description: The store that `track` updates. Given one, the gate judges it and drills nothing.
  baseline:
    description: The gate fails on any change from this matrix or store.
  out:
    description: The folder for the gate's matrix and evidence.
    default: capdrill-out
  allow-fakes:
    description: Whether fakes are judged as if they were real agents.
    default: "false"
  since:
    description: The first version to track.
  until:
    description: The last version to track.
  every:
    description: Whether to track by drilling each release.
    default: "false"
  replace:
    description: Whether `track` sets aside the results of another target file.
    default: "false"
  shard:
    description: Track one share of the work, as I/N.
  cache:
    description: Whether to keep installed agents between jobs.
    default: "true"
  cache-size:
    description: The size under which the installed agents are kept.
    default: 4GB
  python-version:
    description: The Python that runs capdrill. The job's own is left as it is.
    default: "3.12"

outputs:
  exit-code:
    description: capdrill's exit code, with which this step also ends.
    value: ${{ steps.capdrill.outputs.exit-code }}
  result:
    description: "`pass`, `fail`, `unknown` or `error`."
    value: ${{ steps.capdrill.outputs.result }}
  report:
    description: The path of the Markdown report.
    value: ${{ steps.capdrill.outputs.report }}
  changed:
    description: "`true` if `track` changed the store."
    value: ${{ steps.capdrill.outputs.changed }}
  program:
    description: The path of the `capdrill` program, for further steps.
    value: ${{ steps.install.outputs.program }}

runs:
  using: composite
  steps:
    # Only the step that runs capdrill may fail, so that there is always a result.
    - id: python
      continue-on-error: true
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install capdrill
      continue-on-error: true
      shell: bash
      env:
        SOURCE: ${{ github.action_path }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_CACHE: ${{ inputs.cache }}
      run: bash "$SOURCE/action.sh" install

    - id: isolation
      name: Allow user namespaces
      if: steps.install.outputs.drills == 'true' && runner.os == 'Linux'
      shell: bash
      env:
        SOURCE: ${{ github.action_path }}
      run: bash "$SOURCE/action.sh" isolation

    - id: restore
      if: steps.install.outputs.restore == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.install.outputs.cache }}
        key: capdrill-${{ runner.os }}-${{ runner.arch }}-${{ inputs.command }}-
        restore-keys: capdrill-${{ runner.os }}-${{ runner.arch }}-${{ inputs.command }}-

    - id: capdrill
      name: Run capdrill
      shell: bash
      env:
        SOURCE: ${{ github.action_path }}
        PROGRAM: ${{ steps.install.outputs.program }}
        CAPDRILL_CACHE: ${{ steps.install.outputs.cache }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_THROUGH: ${{ inputs.through }}
        INPUT_ROWS: ${{ inputs.rows }}
        INPUT_CLAIMS: ${{ inputs.claims }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_ALLOW_FAKES: ${{ inputs.allow-fakes }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_UNTIL: ${{ inputs.until }}
        INPUT_EVERY: ${{ inputs.every }}
        INPUT_REPLACE: ${{ inputs.replace }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_CACHE_SIZE: ${{ inputs.cache-size }}
      run: bash "$SOURCE/action.sh" run

    # After a failed gate too: its installs are as good as any.
    - id: save
      if: ${{ !cancelled() && steps.capdrill.outputs.installs != '' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.install.outputs.cache }}
        key: capdrill-${{ runner.os }}-${{ runner.arch }}-${{ inputs.command }}-${{ steps.capdrill.outputs.installs }}
