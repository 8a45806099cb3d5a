"""Stores the results that `tisim check` expects, for the scenarios that are named or have none yet."""

import json
import sys

import tisim as ts
from tisim.scenarios.results import STORED, results_of, stored_results, worth_storing
from tisim.scenarios.suite import SCENARIOS

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SCENARIOS):
        sys.exit(f"there is no scenario {min(unknown)!r}")
    ts.init("cpu", "double")
    stored = stored_results()
    for name, make in SCENARIOS.items():
        if name in sys.argv[1:] or name not in stored:
            print(name, flush=True)
            stored[name] = worth_storing(results_of(make()))
            lines = (f"{json.dumps(name)}: {json.dumps(stored[name])}" for name in SCENARIOS if name in stored)
            STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
