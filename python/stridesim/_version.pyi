# cmake/python.cmake writes this module, from the version in CMakeLists.txt.
__version__: str
