"""Builds the extension against the libsleet that pkg-config finds."""

import os
import shlex
import subprocess
import sys
from glob import glob

from setuptools import Extension, setup


def pkg_config(flag: str) -> list[str]:
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), flag, "sleet"]
    try:
        return shlex.split(subprocess.check_output(command, text=True))
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            "pkg-config cannot find libsleet. Install both; for a prefix of your own, "
            "set PKG_CONFIG_PATH to the directory that holds sleet.pc."
        )


setup(
    version=pkg_config("--modversion")[0],
    ext_modules=[
        Extension(
            "sleet._native",
            sources=sorted(glob("src/*.c")),
            depends=glob("src/*.h"),
            extra_compile_args=["-fvisibility=hidden", *pkg_config("--cflags")],
            extra_link_args=pkg_config("--libs"),
            runtime_library_dirs=[flag[2:] for flag in pkg_config("--libs-only-L")],
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp39"}},
)
