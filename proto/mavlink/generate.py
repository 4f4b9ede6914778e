"""Has mavgen write the C code of MAVLink 2's common dialect into the folder that is given."""

import contextlib
import io
import sys
from pathlib import Path

from pymavlink.generator import mavgen  # type: ignore[import-untyped]


def main() -> None:
    dialect = Path(mavgen.__file__).parents[1] / "dialects/v20/common.xml"
    options = mavgen.Opts(sys.argv[1], wire_protocol="2.0", language="C", validate=False)
    with contextlib.redirect_stdout(io.StringIO()) as progress:
        is_done = mavgen.mavgen(options, [str(dialect)])
    if not is_done:
        sys.exit(progress.getvalue())


if __name__ == "__main__":
    main()
