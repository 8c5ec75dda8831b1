from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

NATIVE = Path("wcount/_native")
# Cython's code for memory views, generated and compiled once instead of in every module.
# It enters sys.modules under its last name too, which must not be that of a user's module.
SHARED = "wcount._native._wcount_cython"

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
    ext_modules=cythonize(
        [*extensions, Extension(SHARED, [str(NATIVE / "_wcount_cython.c")])],
        compiler_directives=directives,
        shared_utility_qualified_name=SHARED,
    ),
    options={"build_ext": {"parallel": True}},
)
