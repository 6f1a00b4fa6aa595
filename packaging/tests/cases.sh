#!/usr/bin/env bash
# Usage: cases.sh NAME
# Installs and removes packages as root, so it runs only inside the box of scripts/test-packaging.
set -Eeuo pipefail
[[ -d /host/usr && -d /dist ]] || { echo "error: run scripts/test-packaging instead" >&2 && exit 2; }
trap 'echo "error: line $LINENO of ${BASH_SOURCE[0]}: $BASH_COMMAND" >&2' ERR
# shellcheck source=packaging/tests/checks.sh
source "$(dirname "$0")/checks.sh"

ON_PATH=/usr/local/bin/hookgate
PRIVATE_COPY=/usr/local/lib/hookgate/hookgate
WHEEL=$(echo /dist/*.whl)
NPM_PACKAGES=(/dist/*.tgz)
export UV_OFFLINE=1 UV_PYTHON=/usr/bin/python3 PIP_NO_INDEX=1 PIP_DISABLE_PIP_VERSION_CHECK=1
export npm_config_offline=true npm_config_prefix=/usr/local npm_config_audit=false npm_config_update_notifier=false

case_archive() {
    AGENTS=("${ALL_AGENTS[@]}")
    (cd /dist && sha256sum --check --strict SHA256SUMS && diff <(cut -c67- SHA256SUMS) <(ls hookgate*))
    tar -xzf /dist/hookgate-v*.tar.gz
    /checkout/scripts/smoke-test hookgate-v*
    install_everywhere "$PWD"/hookgate-v*/hookgate
    rm -r hookgate-v*
    outlasts_package $ON_PATH
}

case_upgrade() {
    install -D /built/hookgate target/debug/hookgate
    target/debug/hookgate install
    touch target/debug/hookgate
    [[ $(session_start "$USER_COPY") == '{}' ]]

    # The gate does not follow a file that an agent can write, and says that it has not.
    rebuild target/debug/hookgate
    expect "$(session_start "$USER_COPY")" "$PWD/target/debug/hookgate has changed"
    expect "$("$USER_COPY" doctor)" "which has changed since"
    cmp "$USER_COPY" /built/hookgate
    has_no_gap "$USER_COPY" target/debug/hookgate install
    cmp "$USER_COPY" target/debug/hookgate
    [[ $(session_start "$USER_COPY") == '{}' ]]

    # A release in another folder, as under nvm.
    expect "$(/built/hookgate doctor)" "is another build of hookgate"
    expect "$(script -qec '/built/hookgate check ls' /dev/null)" "the gate runs another build"

    chmod -x "$USER_COPY"
    target/debug/hookgate install
    does_main_job "$USER_COPY"
    expect "$(target/debug/hookgate uninstall)" "$USER_COPY stays"
}

case_home_without_programs() {
    mkdir ~/.local
    printed=$(unshare -Urm sh -c 'mount -t tmpfs -o noexec none ~/.local && /built/hookgate install')
    expect "$printed" "cannot keep a copy at $USER_COPY"
    [[ $(registered ~/.claude/settings.json) == /built/hookgate ]]
}

case_pip() {
    AGENTS=("${ALL_AGENTS[@]}")
    [[ $WHEEL == *manylinux_2_17_"$(uname -m)"* ]]
    # As with `sudo pip install`, the package's own file is where the managed copy would go.
    python3 -m venv --without-pip /usr/local
    pip --python /usr/local/bin/python install "$WHEEL"
    cmp $ON_PATH /built/hookgate
    hookgate install --bin $ON_PATH
    expect "$(hookgate doctor)" "belongs to a package"
    install_everywhere hookgate
    pip --python /usr/local/bin/python uninstall --yes hookgate
    [[ ! -e $ON_PATH ]]
    expect "$(sed 's|git push.*main|rm -r /usr/local/lib/hookgate|' "$EXAMPLE" | $PRIVATE_COPY hook PreToolUse)" self-protection
    outlasts_package $PRIVATE_COPY
}

case_pipx() {
    pipx install "$WHEEL"
    install_everywhere hookgate
    pipx uninstall hookgate
    outlasts_package $ON_PATH
}

case_uv_tool() {
    uv tool install "$WHEEL"
    install_everywhere hookgate
    has_no_gap "$USER_COPY" uv tool install --reinstall "$WHEEL"
    uv tool uninstall hookgate
    outlasts_package $ON_PATH
}

case_uvx() {
    uvx --from "$WHEEL" hookgate install
    uv cache clean
    does_main_job "$(registered ~/.claude/settings.json)"
}

case_npm() {
    npm install --global "${NPM_PACKAGES[@]}"
    refuses hookgate
    expect "$(hookgate --no-such-option 2>&1 || echo "exit $?")" "exit 2"
    install_everywhere hookgate
    cmp "$USER_COPY" /built/hookgate
    npm uninstall --global "@hookgate/linux-$(node -p process.arch)"
    expect "$(hookgate hook PreToolUse 2>&1 || echo "exit $?")" $'is missing; install it beside hookgate\nexit 2'
    npm uninstall --global hookgate
    outlasts_package $PRIVATE_COPY
}

case_npx() {
    npx --yes "${NPM_PACKAGES[@]/#/--package=}" hookgate install
    rm -r ~/.npm
    does_main_job "$(registered ~/.claude/settings.json)"
}

# A bundle names /usr/local/bin/hookgate, which here is npm's link to a script.
case_npm_in_fleet() {
    AGENTS=("${ALL_AGENTS[@]}")
    npm install --global "${NPM_PACKAGES[@]}"
    /built/hookgate-server serve --log-level error >server.log &
    until grep -qs '^listening on' server.log; do
        kill -0 $!
        sleep 0.1
    done
    HOOKGATE_API_TOKEN=$(grep -o 'hookgate_admin_[0-9a-f]*' server.log)
    export HOOKGATE_API_TOKEN HOOKGATE_SERVER=http://127.0.0.1:8470
    printf 'include = ["standard"]\n[fleet]\nagents = ["codex", "copilot", "gemini"]\n' >acme.toml
    hookgate policy keygen
    hookgate policy sign acme.toml --version 1 >bundle.json
    hookgate fleet publish bundle.json --group default
    hookgate fleet token enroll --name test | grep -o 'hookgate_enroll_[0-9a-f]*' >enrol.token
    hookgate enroll --server $HOOKGATE_SERVER --public-key fleet.key.pub --token-file enrol.token
    hookgate sync

    local packaged=(/usr/local/lib/node_modules/@hookgate/*/bin/hookgate)
    rebuild "${packaged[0]}"
    hookgate sync
    cmp "${packaged[0]}" $PRIVATE_COPY
    npm uninstall --global hookgate "@hookgate/linux-$(node -p process.arch)"
    [[ $(registered /etc/claude-code/managed-settings.d/90-hookgate.json) == "$PRIVATE_COPY" ]]
    for_each_agent canary $PRIVATE_COPY
}

case_cargo() {
    cp -a /installed ~/.cargo
    install_everywhere ~/.cargo/bin/hookgate
    /rust/bin/cargo uninstall hookgate
    outlasts_package $ON_PATH
}

# Usage: system_package INSTALL REMOVE
# Each is a function that takes a package's name.
system_package() {
    AGENTS=("${ALL_AGENTS[@]}")
    "$1" hookgate
    cmp /usr/bin/hookgate /built/hookgate
    for file in share/man/man1/hookgate{,-audit-verify}.1.gz share/bash-completion/completions/hookgate; do
        [[ -s /usr/$file ]]
    done
    "$1" hookgate-server
    grep -q '^hookgate-server:' /etc/passwd
    systemd-analyze verify --man=no /usr/lib/systemd/system/hookgate-* 2>&1 | diff /dev/null -
    /checkout/scripts/smoke-test /usr/bin
    "$2" hookgate-server
    [[ ! -e /usr/bin/hookgate-server ]]

    install_everywhere hookgate
    has_no_gap /usr/bin/hookgate "$1" hookgate
    expect "$("$2" hookgate 2>&1)" "/usr/bin/hookgate stays"
    gates_are_in_force /usr/bin/hookgate

    # Any one agent's settings keep the binary, also where they name it for one user.
    for agent in "${AGENTS[@]}"; do
        for scope in user managed; do
            /built/hookgate install --agent "$agent" --scope $scope --bin /usr/bin/hookgate
            sh /checkout/packaging/linux/hookgate/postrm purge
            hookgate uninstall --agent "$agent" --scope $scope
        done
    done

    # The user's copy does not, and then nothing is left.
    "$1" hookgate
    hookgate install
    "$2" hookgate
    [[ -z $(find /usr /var/lib -name 'hookgate*' -type f ! -path '*/dpkg/*') ]]
    canary "$USER_COPY"
}

# The box's lists of packages are empty, so dependencies are not checked.
add_deb() { dpkg --force-depends --install /dist/"$1"_*.deb; }
add_rpm() { rpm --upgrade --replacepkgs --nodeps /dist/"$1"-[0-9]*.rpm; }
remove_deb() { dpkg --remove "$1" && dpkg --purge "$1"; }
remove_rpm() { rpm --erase "$1"; }

case_deb() {
    mkdir -p /var/lib/dpkg /var/log
    system_package add_deb remove_deb
}

case_rpm() {
    system_package add_rpm remove_rpm
}

"case_$1"
