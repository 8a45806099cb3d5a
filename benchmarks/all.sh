#!/usr/bin/env bash
# Usage: benchmarks/all.sh cuda|vulkan|cpu [more options of `tisim bench`]
set -euo pipefail
arch=${1:?name a backend: cuda, vulkan or cpu}
shift
workloads=(lj eam spin)
[ "$arch" != cuda ] || workloads+=(spin-fine spin-electrons lj-expression eam-{nvt,npt}-{langevin,bussi})
python3 -m tisim bench "${workloads[@]}" --arch "$arch" "$@"
