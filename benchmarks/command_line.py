"""Times runs of `qgis_process`, start-up included."""

import os
import subprocess
import sys
from pathlib import Path

from workloads import THREADS, seconds

ROOT = Path(__file__).resolve().parents[1]
# A child starts with its parent's peak, so a small process in between does the measuring.
MEASURE = (
    "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True);"
    "open('peak', 'w').write(str(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss))"
)


class CommandLine:
    """Runs in `folder`, with the clone `tree` as the plugin. `peak` is the last run's, in MiB."""

    def __init__(self, folder, tree=ROOT):
        self.folder, self.program, self.peak = folder, os.environ.get("QGIS_PROCESS", "qgis_process"), 0
        profile = folder / f"profile-{tree.name}"
        (plugins := profile / "profiles/default/python/plugins").mkdir(parents=True)
        (plugins / "spatialcv").symlink_to(tree)
        # The first entry of the path is this clone, under the plugin's name.
        path = os.environ["PYTHONPATH"].partition(os.pathsep)[2]
        self.environment = os.environ | {"QGIS_CUSTOM_CONFIG_PATH": str(profile), "PYTHONPATH": path}
        self._run(self.program, "plugins", "enable", "spatialcv", check=False)

    def __call__(self, algorithm, **parameters):
        """Seconds."""
        options = [
            f"--{name}={each}"
            for name, value in ({"THREADS": THREADS} | parameters).items()
            for each in (value if isinstance(value, list) else [value])
        ]
        elapsed = seconds(
            lambda: self._run(
                sys.executable, "-c", MEASURE, self.program, "run", f"spatialcv:{algorithm}", *options
            )
        )
        self.peak = round(int((self.folder / "peak").read_text()) / 1024)
        return elapsed

    def _run(self, *command, check=True):
        finished = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        if check and finished.returncode:
            raise RuntimeError(finished.stderr)
