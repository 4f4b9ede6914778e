"""Builds the extension for pip, with libyoke compiled in. The rest is in pyproject.toml."""

import re
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

Path("build/pip").mkdir(parents=True, exist_ok=True)
setup(
    version=re.findall(r'#define YOKE_VERSION "(.*)"', Path("shm/yoke.h").read_text())[0],
    ext_modules=[
        Extension(
            "yoke._native",
            sorted(
                [x for folder in ("python", "client", "layout") for x in glob(f"shm/{folder}/*.c")]
                + [f"shm/base/{x}.c" for x in ("text", "number", "report", "output")]
            ),
            depends=sorted(glob("shm/**/*.h", recursive=True)),
            include_dirs=["."],
            define_macros=[("_GNU_SOURCE", "1")],
            extra_compile_args=["-std=c11", "-ffp-contract=off", "-fvisibility=hidden"],
            libraries=["m", "pthread"],
            py_limited_api=True,
        )
    ],
    options={
        "build": {"build_base": "build/pip"},
        "egg_info": {"egg_base": "build/pip"},
        "bdist_wheel": {"py_limited_api": "cp311"},
    },
)
