"""Generates a TypeScript client from openapi/openapi.json, type-checks it, and fits with it. Needs Node.js and npm.

python -m tests.api.check_typescript
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.api.servers import running_service

HERE = Path(__file__).parent


def main():
    with tempfile.TemporaryDirectory() as folder, running_service() as server:
        shutil.copytree(HERE / "typescript", folder, dirs_exist_ok=True)
        shutil.copy(HERE.parents[1] / "openapi" / "openapi.json", folder)
        subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=folder, check=True)
        subprocess.run(["npm", "run", "check", "--", server.url], cwd=folder, check=True)


if __name__ == "__main__":
    main()
