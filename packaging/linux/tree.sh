# shellcheck shell=bash disable=SC2034,SC2154 # It shares variables with common.sh and the script that sources both.
# Lays out in $tree what the .deb and the .rpm install, and in $scripts what they run.
tree=$work/tree
scripts=$work/scripts
share=$tree/usr/share

install -D "$binary" "$tree/usr/bin/$name"
install -Dm644 -t "$share/doc/$name" README.md CHANGELOG.md
install -Dm644 -t "$share/doc/$name/docs" docs/*.md
install -Dm644 LICENSE "$share/doc/$name/copyright"

if [[ $name == hookgate ]]; then
    summary="guard for coding agents"
    description="Judges each call of a coding agent before it runs, records the decision in a
tamper-evident ledger, and brings back the files that a call destroys."
    install -Dm644 -t "$tree/usr/lib/systemd/system" packaging/systemd/hookgate-sync.*
    "$binary" man "$share/man/man1"
    gzip -9n "$share"/man/man1/*
    "$binary" completions bash | install -Dm644 /dev/stdin "$share/bash-completion/completions/hookgate"
    "$binary" completions fish | install -Dm644 /dev/stdin "$share/fish/vendor_completions.d/hookgate.fish"
    "$binary" completions zsh | install -Dm644 /dev/stdin "$share/zsh/$zsh_folder/_hookgate"
else
    only_for hookgate-server
    summary="fleet server for hookgate"
    description="Hands signed policy to machines, keeps a copy of their ledgers, and lists
every call that ran past the gate."
    install -Dm644 -t "$tree/usr/lib/systemd/system" packaging/systemd/hookgate-server.service
    install -Dm644 packaging/systemd/hookgate-server.sysusers "$tree/usr/lib/sysusers.d/hookgate-server.conf"
fi
install -D -t "$scripts" "packaging/linux/$name"/*
