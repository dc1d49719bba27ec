"""Builds the extension against the libsleet that pkg-config finds."""

import os
import shlex
import subprocess
import sys
import sysconfig
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def pkg_config(flag: str) -> list[str]:
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), flag, "sleet"]
    try:
        return shlex.split(subprocess.check_output(command, text=True))
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            "pkg-config cannot find libsleet. Install both; for a prefix of your own, "
            "set PKG_CONFIG_PATH to the directory that holds sleet.pc."
        )


class BuildForEveryVersion(build_ext):  # type: ignore[misc]
    def get_ext_filename(self, fullname: str) -> str:
        """Python 3.15 would add the platform to the name, and older versions would not find it."""
        return os.path.join(*fullname.split(".")) + ".abi3.so"


if sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("sleet relies on the GIL, and this Python is free-threaded. Use a standard build.")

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
    cmdclass={"build_ext": BuildForEveryVersion},
    options={"bdist_wheel": {"py_limited_api": "cp39"}},
)
