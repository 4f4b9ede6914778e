"""Builds an engine as its author would, outside the tree."""

import os
import shlex

from harness import BUILD


def install_engine(yoke, source, name="falling"):
    """Compiles with what pkg-config says and nothing else, and names the folder to Yoke."""
    environment = {**os.environ, "PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}
    flags = yoke.execute("pkg-config", "--cflags", "--libs", "yoke-engine", env=environment).stdout
    file = yoke.write(f"engines/{name}.c", source)
    library = file.with_name(f"engine-{name}.so")
    options = "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC"
    yoke.execute("cc", *options, file, *shlex.split(flags), "-o", library)
    yoke.environment["YOKE_ENGINE_PATH"] = f"{yoke.folder / 'missing'}::{file.parent}"
