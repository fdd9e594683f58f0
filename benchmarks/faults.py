"""Kills, a full disk, a dying browser and bad servers: `faults.py [--scale SHARE] [TRIAL...]`.

The trials, and what must hold after each, are in tests/fault_trials.py.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from processes import descendants, left_after

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from fault_trials import Trials, Writer

PAGES_AT_ONCE = 8


def browser_kills(trials: Trials, size: int) -> str:
    archive, (arguments, urls) = trials.folder / "browser", trials.crawl("browser", size)
    writer, family, killed = Writer(archive, *arguments), set[psutil.Process](), Counter[str]()
    writer.has_reported.wait()
    while writer.process.poll() is None:
        time.sleep(trials.rng.uniform(0.2, 2))
        family.update(processes := descendants(writer.process.pid))
        victim = trials.rng.choice(["--type=renderer", "--remote-debugging-pipe", "run-driver"])
        for process in processes:
            with suppress(psutil.Error):
                if victim in " ".join(process.cmdline()):
                    process.kill()
                    killed[victim] += 1
                    break
    trials.require(writer.wait() in (0, 1), writer.errors)
    cut = sum(capture["outcome"] != "complete" for capture in writer.reported)
    trials.require(cut <= PAGES_AT_ONCE * killed.total(), "a kill cost more pages than were open")
    trials.require(not (left := left_after(20, family)), f"processes are left: {left}")
    trials.check(archive, [writer], urls)
    results = Counter("; ".join(capture["reasons"]) or "complete" for capture in writer.reported)
    return f"killed {dict(killed)}; {dict(results)}"


def enter_own_mount_namespace() -> None:
    unshare = ["unshare", "--map-root-user", "--mount"]
    if "FAULTS_MAY_MOUNT" not in os.environ and shutil.which("unshare"):  # noqa: SIM102
        if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
            os.execvpe(
                "unshare", [*unshare, sys.executable, *sys.argv], os.environ | {"FAULTS_MAY_MOUNT": "1"}
            )


def main() -> int:
    def scaled(full: int, least: int) -> int:
        return max(round(full * arguments.scale), least)

    plan: dict[str, Callable[[Trials], str]] = {
        "kills": lambda trials: trials.kills(arguments.kills or scaled(200, 4), size=scaled(400, 100)),
        "disk": lambda trials: trials.full_disk(rounds=scaled(60, 3), size=scaled(2500, 150)),
        "browser": lambda trials: browser_kills(trials, size=scaled(200, 24)),
        "servers": lambda trials: trials.bad_servers(seconds=20),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of: {', '.join(plan)}")
    parser.add_argument("--scale", type=float, default=1, help="0.1 makes the trials a tenth as long")
    parser.add_argument("--kills", type=int, help="200 at full scale")
    parser.add_argument("--seed", type=int, default=1)
    arguments, faults = parser.parse_args(), 0
    if unknown := {*arguments.trials} - {*plan}:
        parser.error(f"there is no trial {unknown.pop()}")
    enter_own_mount_namespace()
    for name in arguments.trials or plan:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["RECORDER_HOME"] = f"{folder}/home"
            trials = Trials(Path(folder), arguments.seed)
            print(
                f"{name}: {plan[name](trials)}; {len(trials.faults)} faults",
                *trials.faults,
                sep="\n  ",
                flush=True,
            )
            faults += len(trials.faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
