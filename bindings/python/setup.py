"""Builds the extension, with the C library in it and the registries' modules beside it."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class Build(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        built = Path(self.build_temp, "standalone")
        shutil.rmtree(built, ignore_errors=True)
        command = ["sh", "core/standalone.sh", "--loadable", str(built)]
        flags = subprocess.check_output(command, text=True).split()
        extension.extra_link_args = [f"-L{built}", *flags]
        self.force = self.compiler.force = True
        super().build_extension(extension)

        package = Path(self.get_ext_fullpath(extension.name)).parent
        for module in package.glob("libsleet-*"):
            module.unlink()
        for module in built.glob("libsleet-*"):
            shutil.copy(module, package)

    def get_ext_filename(self, fullname: str) -> str:
        """Python 3.15 would add the platform to the name, and older versions would not find it."""
        return os.path.join(*fullname.split(".")) + ".abi3.so"


if sys.platform != "linux":
    sys.exit("sleet needs 64-bit Linux.")
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("sleet relies on the GIL, and this Python is free-threaded. Use a standard build.")

setup(
    version=re.findall(r'SLEET_VERSION "(.*)"', Path("core/include/sleet.h").read_text())[0],
    ext_modules=[
        Extension(
            "sleet._native",
            sources=sorted(glob("src/*.c")),
            include_dirs=["core/include"],
            extra_compile_args=["-fvisibility=hidden"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": Build},
    options={"bdist_wheel": {"py_limited_api": "cp39"}},
)
