# shellcheck shell=bash
# What the scripts in .ci share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export PATH=$PATH:/usr/sbin
# As in the Makefile, so that every step reuses what the others compiled.
export GOFLAGS=-trimpath CGO_ENABLED=0

is_root() { [ "$(id -u)" = 0 ]; }

# note_skipped WHAT: prints what was left out, and adds it to the list that .ci/run prints at its end.
note_skipped() {
	echo "skipped $*" | tee -a "${SKIPPED_LIST:-/dev/null}"
}

# skip REASON: ends the script without running the rest of it.
skip() {
	note_skipped ".ci/$(basename "$0"): $*"
	exit 0
}

# have_packages PACKAGE...: succeeds if the Debian packages are installed. As root, it installs them first.
have_packages() {
	dpkg -s "$@" >/dev/null 2>&1 && return
	is_root || return 1
	apt-get update -qq || exit
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" || exit
}

# need_packages PACKAGE...: skips the script unless have_packages succeeds.
need_packages() {
	have_packages "$@" || skip "it needs the Debian packages $*"
}

# need_micromamba: skips the script without micromamba. As root, where every check must run, it fails.
need_micromamba() {
	command -v micromamba >/dev/null && return
	is_root || skip "it needs micromamba"
	echo "$0 needs micromamba" >&2
	exit 1
}

SCRIPT_TOOLS=.tools/script

# need_script_tools: installs what checks and tests JavaScript into SCRIPT_TOOLS.
need_script_tools() {
	command -v npm >/dev/null || need_packages npm
	[ -d $SCRIPT_TOOLS/node_modules/axe-core ] ||
		npm install --silent --prefix $SCRIPT_TOOLS typescript@5 @types/node@20 eslint@9 @eslint/js@9 globals@16 playwright-core@1 axe-core@4
}
