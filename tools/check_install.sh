#!/usr/bin/env bash
# Installs a wheel of the last commit, without extras, in a fresh environment, and uses it away from the checkout.
# Usage: tools/check_install.sh [PYTHON]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${1:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

"$python" "$checkout/tools/check_python.py"
"$python" -m venv "$scratch/venv"
cd "$scratch"
PATH=$scratch/venv/bin:$PATH
pip wheel --quiet --disable-pip-version-check --no-deps "git+file://$checkout"
pip install --quiet --disable-pip-version-check --no-compile tisim-*.whl

echo "Comparing the checkout's files (<) with the wheel's (>)"
diff <(git -C "$checkout" ls-tree -r --name-only HEAD tisim | sort) \
  <(python -m zipfile -l tisim-*.whl | grep -o '^tisim/[^ ]*' | sort)

tisim --help >/dev/null
tisim info
tisim run --steps 200
tisim view tisim-run/trajectory.extxyz --frame -1 --out last.png
tisim check --only "iron in both baths"
