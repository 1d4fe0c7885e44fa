# Sourced by scripts/start and scripts/test, which set $root. `use_venv [EXTRAS]` makes .venv current and sets $python.

venv="$root/.venv"

fail() {
    echo "$*" >&2
    exit 1
}

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1
}

find_venv_python() {
    python="$venv/bin/python"
    if [ -d "$venv/Scripts" ]; then python="$venv/Scripts/python.exe"; fi
}

make_venv() {
    local base first=""
    # On macOS before 15, Camoufox's indexed_zstd has wheels only up to Python 3.12, and must be compiled for later ones.
    if [ "$(uname)" = Darwin ]; then first="python3.12 python3.11"; fi
    for base in ${PYTHON:-$first python3 python3.14 python3.13 python3.12 python3.11 python py}; do
        if is_new_enough "$base"; then
            echo "Making $venv" >&2
            "$base" -m venv --clear "$venv" >&2 ||
                fail "Cannot make $venv. On Debian and Ubuntu, run: sudo apt-get install python3-venv"
            find_venv_python
            return
        fi
    done
    fail "kitfox needs Python 3.11 or later. Install it, or name it in the PYTHON variable."
}

use_venv() {
    local extras="${1:-}" stamp="$venv/.kitfox-installed" wanted
    # The path counts, since an editable install does not survive a move.
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    find_venv_python
    if [ -x "$python" ] && grep -qsF "$wanted $extras" "$stamp"; then return; fi

    rm -f "$stamp"
    if ! is_new_enough "$python" ||
        ! { "$python" -m pip --version || "$python" -m ensurepip --default-pip; } >/dev/null 2>&1; then
        make_venv
    fi
    echo "Installing kitfox and its dependencies. This takes a minute or two, once." >&2
    (cd "$root" && "$python" -m pip install --quiet --disable-pip-version-check --prefer-binary \
        --constraint constraints.txt --editable ".$extras") >&2 </dev/null ||
        fail "The install failed. Check the network and run this again, or delete $venv to start afresh."
    echo "$wanted $extras" >"$stamp"
}
