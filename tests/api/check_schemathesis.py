"""Schemathesis against a real server: no 500, and no response off its schema.

python -m tests.api.check_schemathesis [--examples 40] [--seeds 1 ...]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import schemathesis

import thetahat
from tests.api.servers import running_service

ROOT = Path(__file__).parents[2]
PATHS = json.loads((ROOT / "openapi" / "openapi.json").read_text())["paths"]
FAMILIES = [model.name for model in thetahat.models()]
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]
TABLE = b"x,y,flag,label\n1,0.5,yes,a\n2,1.75,no,b\n4,0.25,no,a\n3,2.5,no,b\n7,1,yes,a\n5,3,no,b\n"


@schemathesis.hook
def before_call(context, case, kwargs):
    """A wholly random request seldom passes the first check, so most are grafted onto one that works."""
    choice = random.Random(repr(case.body))
    if case.method != "POST" or not isinstance(case.body, dict) or choice.random() < 0.2:
        return
    examples = PATHS[case.path]["post"]["requestBody"]["content"]["application/json"]["examples"]
    working = dict(choice.choice(list(examples.values()))["value"])
    if case.media_type == "multipart/form-data":
        kept = {name: value for name, value in working.items() if name in ("model", "kind") and isinstance(value, str)}
        working = {"file": TABLE, "observations": ["x"], **kept} | ({"groups": "label"} if "groups" in working else {})
    if "model" in working and "parameters" not in working and choice.random() < 0.7:
        working["model"] = choice.choice(FAMILIES)
    grafted = choice.sample(sorted(case.body), min(len(case.body), choice.choice([1, 1, 2, 3])))
    case.body = working | {name: case.body[name] for name in grafted}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", default="40", help="random requests for each operation")
    parser.add_argument("--seeds", nargs="+", default=["1"], help="a run for each: short runs are faster")
    parser.add_argument("--phases", default="examples,fuzzing", help="add `coverage` for every boundary of every field")
    options = parser.parse_args()
    with running_service(max_seconds=2) as server, tempfile.TemporaryDirectory() as folder:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
            *("--checks", ",".join(CHECKS), "--phases", options.phases, "--max-examples", options.examples),
            *("--suppress-health-check", "all", "--warnings", "off", "--no-shrink"),
            *("--generation-database", "none", "--continue-on-failure", "--request-timeout", "60"),
        ]
        environment = os.environ | {"SCHEMATHESIS_HOOKS": __spec__.name, "PYTHONPATH": str(ROOT)}
        runs = [subprocess.run([*command, "--seed", seed], cwd=folder, env=environment) for seed in options.seeds]
        log = server.log.read_text().splitlines()
    records = [json.loads(line) for line in log if line.startswith("{")]
    statuses = Counter(record["status"] for record in records if record["event"] == "request")
    print(f"{statuses.total():,} requests, by status: {dict(sorted(statuses.items()))}")
    bugs = Counter((record["error"], *record["traceback"][-3:]) for record in records if record["event"] == "bug")
    for bug, count in bugs.items():
        print(f"{count} times:", *bug, sep="\n    ")
    return any(run.returncode for run in runs) or bool(bugs)


if __name__ == "__main__":
    sys.exit(main())
