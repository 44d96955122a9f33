"""A folder with hazard.pyx, correct.pyx and the run.py that drives both."""

import ast
import shutil
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).parents[2] / "fixtures"
GPU_FIXTURES = FIXTURES / "gpu"


@dataclass(frozen=True)
class Fixture:
    """The fields after `story` are run.py's constants of the same names, in capitals."""

    folder: Path
    story: str
    hazard: str
    correct: str
    rule: str | None = None
    allocator: str | None = None

    @classmethod
    def read(cls, folder):
        script = ast.parse((folder / "run.py").read_text())
        constants = {
            node.targets[0].id.lower(): node.value.value
            for node in script.body
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).isupper()
        }
        return cls(folder, ast.get_docstring(script), **constants)

    def stage(self, version, destination):
        """Copies one version to binding.pyx, the name that run.py imports."""
        destination.mkdir()
        for file in [self.folder / "run.py", *self.folder.glob("*.h"), *self.folder.glob("*.hpp")]:
            shutil.copy(file, destination)
        return Path(shutil.copy(self.folder / f"{version}.pyx", destination / "binding.pyx"))


def folders_under(parent):
    return sorted(hazard.parent.name for hazard in parent.glob("*/hazard.pyx"))
