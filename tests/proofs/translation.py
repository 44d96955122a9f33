"""Runs in a process of its own: cylint adapts Cython's modules in the one that lints."""

import contextlib
import io

# These only make the generated C shorter.
DIRECTIVES = {"language_level": 3, "binding": False, "auto_pickle": False}


def translate(source, output, include_dirs):
    """Cython's errors, if there are any."""
    from Cython.Compiler import Main

    with contextlib.redirect_stderr(io.StringIO()) as messages:
        result = Main.compile(
            str(source),
            output_file=str(output),
            cplus=output.suffix == ".cpp",
            include_path=[*map(str, include_dirs)],
            compiler_directives=DIRECTIVES,
        )
    return messages.getvalue() if result.num_errors else None
