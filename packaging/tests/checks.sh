# shellcheck shell=bash
# What the cases expect of an installed hookgate. These run only inside the box of scripts/test-packaging.

# shellcheck disable=SC2034 # The cases use it.
ALL_AGENTS=(claude codex copilot gemini)
# All agents share one binary, so a case tries them all only if it is the first to use its place.
AGENTS=(claude)
EXAMPLE=/checkout/examples/force-push.json
USER_COPY=$HOME/.local/share/hookgate/hookgate

# Usage: expect TEXT PART
expect() { [[ $1 == *"$2"* ]] || { echo "error: expected $2 in: $1" >&2 && exit 1; }; }

# Usage: registered SETTINGS
registered() { jq -r '.hooks.PreToolUse[0].hooks[0].command' "$1"; }

# Usage: refuses BINARY
refuses() { expect "$("$1" hook PreToolUse <"$EXAMPLE")" 'rule git.'; }

# Usage: does_main_job BINARY
does_main_job() {
    local headers
    headers=$(readelf -hl "$1")
    [[ $headers == *Type:*DYN* && $headers != *INTERP* ]]
    LD_TRACE_LOADED_OBJECTS=1 refuses "$1"
    [[ $(sed 's/push --force/fetch/' "$EXAMPLE" | "$1" hook PreToolUse) == '{}' ]]
    "$1" audit verify
}

# Usage: for_each_agent COMMAND...
for_each_agent() { for agent in "${AGENTS[@]}"; do "$@" --agent "$agent"; done; }

# Usage: canary BINARY OPTION...
# `doctor` sends a call through the hook just as the agent's settings have it.
canary() { expect "$("$1" doctor "${@:2}")" 'the registered command answered deny, as the policy says'; }

# Usage: session_start BINARY
session_start() { echo '{"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}' | "$1" hook SessionStart; }

# Usage: install_everywhere HOOKGATE...
install_everywhere() {
    for_each_agent "$@" install
    for_each_agent "$@" install --scope managed
    [[ $(registered ~/.claude/settings.json) == "$USER_COPY" ]]
}

# Usage: gates_are_in_force MANAGED_BINARY
# Checks the managed gates, takes them out to uncover the user's, and checks those.
gates_are_in_force() {
    [[ $(registered /etc/claude-code/managed-settings.json) == "$1" ]]
    does_main_job "$1"
    for_each_agent canary "$1"
    for_each_agent "$1" uninstall --scope managed
    does_main_job "$USER_COPY"
    for_each_agent canary "$USER_COPY"
    for_each_agent "$USER_COPY" uninstall
    if grep -rsq hookgate ~/.{claude,codex,copilot,gemini} /etc/{claude-code,codex,github-copilot,gemini-cli}; then
        echo "error: settings still name hookgate" >&2
        exit 1
    fi
}

# Usage: outlasts_package MANAGED_BINARY
# For use once the package is gone. Its removal is reported once, and `uninstall` takes the managed copy away.
outlasts_package() {
    expect "$(session_start "$USER_COPY")" "\`$USER_COPY uninstall\`"
    [[ $(session_start "$USER_COPY") == '{}' ]]
    gates_are_in_force "$1"
    [[ ! -e $1 && ! -e $1.origin ]]
}

# Usage: has_no_gap BINARY COMMAND...
# Every call is judged by a rule for as long as the command runs.
has_no_gap() {
    local calls=0
    "${@:2}" &
    while kill -0 $! 2>/dev/null; do
        refuses "$1"
        calls=$((calls + 1))
    done
    wait $!
    ((calls > 0))
}

# Usage: rebuild BINARY
# Replaces it with other bytes that work as before, as an upgrade does.
rebuild() { cp "$1" "$1.new" && echo >>"$1.new" && mv "$1.new" "$1"; }
