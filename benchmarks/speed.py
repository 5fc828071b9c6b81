"""Every benchmark of speed that generates its own data, one after another.

xvfb-run -a python benchmarks/speed.py
"""

import subprocess
import sys
from pathlib import Path

for script, *arguments in (
    ["interfaces.py"],
    ["scaling.py"],
    ["editing.py"],
    ["seeding.py", "time"],
    ["files.py"],
    ["window.py"],
):
    print(f"\n## {script}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
