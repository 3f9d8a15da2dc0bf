"""Every use of Numba's internals, and what it buys. pyproject.toml bounds the version for them.

compiler.py   the passes that a function goes through
lowering.py   from typed Python to fewer LLVM instructions
linking.py    from those to machine code, once for each kernel
cache.py      that code on disk
"""
