from setuptools import setup

setup(cffi_modules=["c_kernels/bind.py:builder"], options={"bdist_wheel": {"py_limited_api": "cp311"}})
