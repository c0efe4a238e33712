#!/bin/sh
# Makes .venv from requirements.lock, with the Python that $1 asks for. `make setup` runs this.
# Nothing is compiled, so it fails before any download on a machine that lacks a wheel.
set -eu

fail() {
    echo "hdlss: $1" >&2
    exit 1
}

"$UV" venv --quiet --allow-existing --no-project --python "$1" .venv 2>/dev/null ||
    fail "no Python $1 was found or could be fetched; install one, or give its path: make setup PYTHON=..."

# connection-pool is pure Python, but is published only as source. immutables has no wheel for
# Python 3.14; with a no-op compiler it builds without its C extension and uses its Python fallback.
if ! error=$(CC=true LDSHARED=true "$UV" pip sync --quiet --compile-bytecode --python .venv --only-binary :all: \
    --no-binary connection-pool --no-binary immutables requirements.lock 2>&1); then
    package=$(echo "$error" | grep -oE '[^ ]+ has no usable wheels' | head -n 1 | cut -d ' ' -f 1)
    [ -n "$package" ] || fail "$(echo "$error" | tr -s ' \n' ' ')"
    fail "$package has no wheel for $(.venv/bin/python -V) on $(uname -sm); docs/workflow.md lists the systems that make setup serves, and other ways to install"
fi
"$UV" pip install --quiet --python .venv --no-deps --editable .
