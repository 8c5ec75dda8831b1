from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

NATIVE = Path("wcount/_native")

extensions = [
    Extension(
        f"wcount._native.{source.stem}",
        [str(source)],
        include_dirs=[str(NATIVE)],
        depends=[str(header) for header in NATIVE.glob("*.h")],
        extra_compile_args=["-O3", "-g1", "-fno-strict-aliasing"],
    )
    for source in sorted(NATIVE.glob("*.pyx"))
]
directives = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}

setup(
    ext_modules=cythonize(extensions, compiler_directives=directives),
    options={"build_ext": {"parallel": True}},
)
