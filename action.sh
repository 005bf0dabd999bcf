#!/usr/bin/env bash
# The steps of action.yml. Inputs come in the environment, and are only ever passed as arguments.
set -euo pipefail

# GitHub drops a step's summary that is over 1 MiB.
SUMMARY_BYTES=1000000

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

refuse() {
    echo "::error title=capdrill::$1"
    output exit-code 2
    output result error
    exit 2
}

# is_on INPUT VALUE
is_on() {
    case "$2" in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | "") return 1 ;;
    *) refuse "The input $1 takes true or false." ;;
    esac
}

# An input that the command would pass over must not look as if it had counted.
refuse_if_given() {
    [ -z "$2" ] || refuse "$1"
}

# These add to the caller's array `arguments`.
add() {
    [ -z "$2" ] || arguments+=("$1=$2")
}

add_lines() {
    local line
    while IFS=$' \t\r' read -r line; do add "$1" "$line"; done <<<"$2"
}

add_words() {
    local word words
    IFS=$' \t\r\n' read -r -d '' -a words <<<"$2" || true
    for word in ${words[@]+"${words[@]}"}; do arguments+=("$1$word"); done
}

add_selection() {
    if [ "$INPUT_ROWS" = claimed ]; then
        arguments+=(--claimed)
    else
        add_words --row= "${INPUT_ROWS//,/ }"
    fi
    arguments+=(--)
    add_words "" "$INPUT_TARGETS"
}

add_rules() {
    add --policy "$INPUT_POLICY"
    add_lines --claims "$INPUT_CLAIMS"
}

# report COMMAND PATH: with the caller's `arguments` as further options.
report() {
    add_rules
    if is_on allow-fakes "$INPUT_ALLOW_FAKES"; then arguments+=(--allow-fakes); fi
    "$PROGRAM" "$1" --format=markdown ${arguments[@]+"${arguments[@]}"} -- "$2" >>"$report"
}

# digest FOLDER FIND-OPTION...: it changes when a name under the folder comes or goes.
digest() {
    (cd -- "$1" 2>/dev/null && find . "${@:2}" | LC_ALL=C sort | cksum | tr ' ' -) || true
}

store_digest() { digest "$INPUT_STORE" -type f -exec cksum {} +; }

installs_digest() { digest "$CAPDRILL_CACHE" -maxdepth 2 -type l; }

# setup-python's builds look for their library where GitHub's own runners keep it. Elsewhere they
# need LD_LIBRARY_PATH, which no sandbox has. So a copy of such a Python is told where to look.
make_python_standalone() {
    local prefix copy="$RUNNER_TEMP/capdrill-python" library program
    library=$(LD_LIBRARY_PATH='' ldd "$PYTHON" 2>/dev/null | grep libpython) || return 0
    program=$(readlink -f "$PYTHON") prefix=${program%/bin/*}
    case "$library" in *"=> $prefix/"*) return 0 ;; esac
    rm -rf "$copy"
    cp -a "$prefix" "$copy"
    PYTHON=$copy${program#"$prefix"}
    LD_LIBRARY_PATH="$prefix/lib" "$program" -m pip install --quiet --disable-pip-version-check \
        --target "$copy/patchelf" patchelf==0.17.2.4
    "$copy/patchelf/bin/patchelf" --set-rpath "$copy/lib" "$PYTHON"
}

step_install() {
    local tools="$RUNNER_TEMP/capdrill-tools" cache="${CAPDRILL_CACHE:-$RUNNER_TEMP/capdrill-cache}"
    if [ "$(cat "$tools/source" 2>/dev/null)" != "$SOURCE" ]; then
        make_python_standalone
        "$PYTHON" -m venv --clear "$tools"
        "$tools/bin/python" -m pip install --quiet --disable-pip-version-check \
            --constraint "$SOURCE/requirements.txt" "$SOURCE"
        echo "$SOURCE" >"$tools/source"
    fi
    output program "$tools/bin/capdrill"
    output cache "$cache"
    if [ "$INPUT_COMMAND" = track ] || [ -z "$INPUT_STORE" ]; then
        output drills true
        if is_on cache "$INPUT_CACHE" && [ ! -d "$cache" ]; then output restore true; fi
    fi
}

# Where this fails, capdrill uses a container, or else ends with the command that helps.
step_isolation() {
    local as_root=(sudo -n) limit=kernel.apparmor_restrict_unprivileged_userns
    [ "$(id -u)" != 0 ] || as_root=(env)
    # Without one, capdrill fetches a bubblewrap of its own.
    if ! command -v bwrap >/dev/null && command -v apt-get >/dev/null; then
        { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq -y bubblewrap; } ||
            echo "::notice title=capdrill::bubblewrap could not be installed with sudo."
    fi
    if [ "$(sysctl -n "$limit" 2>/dev/null)" = 1 ]; then
        "${as_root[@]}" sysctl -w "$limit=0" ||
            echo "::warning title=capdrill::User namespaces could not be allowed with sudo."
    fi
}

gate() {
    local arguments=(run) out=${INPUT_OUT:-capdrill-out} code=0
    if [ -z "$INPUT_STORE" ]; then
        add --out "$out"
        add --through "${INPUT_THROUGH:-}"
        add_rules
        add_selection
        "$PROGRAM" "${arguments[@]}" || code=$?
        # Exit 3 means that some cell is unknown. The policy decides whether that matters.
        [ "$code" = 0 ] || [ "$code" = 3 ] || return "$code"
        if is_on cache "$INPUT_CACHE" && [ "$(installs_digest)" != "$installs" ]; then
            "$PROGRAM" cache prune "--max-size=$INPUT_CACHE_SIZE" || return
        fi
    fi
    arguments=()
    add --baseline "$INPUT_BASELINE"
    add --through "${INPUT_THROUGH:-}"
    report gate "${INPUT_STORE:-$out}"
}

track() {
    local arguments=(track) code=0 before day
    before=$(store_digest) day=$(date -u +%F)
    add --store "$INPUT_STORE"
    add --through "${INPUT_THROUGH:-}"
    add --since "$INPUT_SINCE"
    add --until "$INPUT_UNTIL"
    add --shard "$INPUT_SHARD"
    add --cache-size "$INPUT_CACHE_SIZE"
    if is_on every "$INPUT_EVERY"; then arguments+=(--every); fi
    if is_on replace "${INPUT_REPLACE:-}"; then arguments+=(--replace); fi
    add_selection
    "$PROGRAM" "${arguments[@]}" | tee "$report.track" || code=$?
    if [ "$(store_digest)" = "$before" ]; then output changed false; else output changed true; fi
    [ "$code" = 0 ] || [ "$code" = 3 ] || return "$code"
    if [ "$code" = 3 ]; then
        # A report of no changes must not hide that something was not drilled.
        printf '## COULD NOT TELL: not all was tracked\n\n%s\n\n' \
            "$(sed 's/^/    /' "$report.track")" >"$report"
    fi
    arguments=("--since=$day")
    add --through "${INPUT_THROUGH:-}"
    report history "$INPUT_STORE" || return
    return "$code"
}

check_inputs() {
    case "$INPUT_COMMAND" in
    gate | track) ;;
    *) refuse "The input command takes gate or track." ;;
    esac
    is_on cache "$INPUT_CACHE" || true
    is_on allow-fakes "$INPUT_ALLOW_FAKES" || true
    if [ "$INPUT_COMMAND" = track ]; then
        [ -n "$INPUT_STORE" ] || refuse "track needs the input store."
        is_on every "$INPUT_EVERY" || true
        is_on replace "${INPUT_REPLACE:-}" || true
        refuse_if_given "The input baseline is for the gate." "$INPUT_BASELINE"
        return
    fi
    refuse_if_given "The inputs since, until and shard are for track." \
        "$INPUT_SINCE$INPUT_UNTIL$INPUT_SHARD"
    refuse_if_given "The gate drills nothing in a store. Name targets and rows in the policy." \
        "${INPUT_STORE:+$INPUT_TARGETS$INPUT_ROWS}"
}

step_run() {
    local code=0 results=(pass fail error unknown) report installs token
    check_inputs
    [ -n "$PROGRAM" ] || refuse "capdrill could not be installed. An earlier step has the cause."
    report=$(mktemp -d "$RUNNER_TEMP/capdrill-XXXXXX")/report.md
    installs=$(installs_digest) token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    # What an agent or a file says must not be taken for a command to the runner.
    echo "::stop-commands::$token"
    if [ "$INPUT_COMMAND" = track ]; then track || code=$?; else gate || code=$?; fi
    if [ ! -s "$report" ]; then
        echo "## capdrill stopped with exit $code. The step's log has the cause." >"$report"
    fi
    cat "$report"
    echo "::$token::"
    head -c "$SUMMARY_BYTES" "$report" >>"$GITHUB_STEP_SUMMARY"
    if [ "$(wc -c <"$report")" -gt "$SUMMARY_BYTES" ]; then
        printf '\n\nThe rest is in the log of this step.\n' >>"$GITHUB_STEP_SUMMARY"
    fi
    output exit-code "$code"
    output result "${results[$code]:-error}"
    output report "$report"
    if is_on cache "$INPUT_CACHE" && [ "$(installs_digest)" != "$installs" ]; then
        output installs "$(installs_digest)"
    fi
    exit "$code"
}

case "${1:-}" in
install) step_install ;;
isolation) step_isolation ;;
run) step_run ;;
*) echo "usage: action.sh install|isolation|run" >&2 && exit 2 ;;
esac
