# The Python package, in the build folder, the install and the wheel. Each copy has a program.txt,
# which holds the program's path from the package, so that none records where it is.
include(GNUInstallDirs)

set(STRIDESIM_INSTALL_PYTHONDIR lib/python3/dist-packages CACHE STRING
  "Where the Python package is installed, under the prefix")

file(GLOB python_sources CONFIGURE_DEPENDS python/stridesim/*.py python/stridesim/py.typed)

set(built_package ${PROJECT_BINARY_DIR}/python/stridesim)
file(GENERATE OUTPUT ${built_package}/program.txt CONTENT "../../$<TARGET_FILE_NAME:stridesim>\n")
file(GENERATE OUTPUT ${built_package}/_version.py CONTENT "__version__ = \"${PROJECT_VERSION}\"\n")
list(TRANSFORM python_sources REPLACE ".*/" ${built_package}/ OUTPUT_VARIABLE python_copies)
add_custom_command(OUTPUT ${python_copies}
  COMMAND ${CMAKE_COMMAND} -E copy ${python_sources} ${built_package}
  DEPENDS ${python_sources}
  COMMENT "Copying the Python package"
  VERBATIM)
add_custom_target(stridesim_python ALL DEPENDS ${python_copies})
add_dependencies(stridesim stridesim_python)

if(SKBUILD)  # pip is building the wheel that pyproject.toml describes.
  install(TARGETS stridesim DESTINATION ${SKBUILD_SCRIPTS_DIR})
  set(installed_package stridesim)
  set(way_to_programs ../../../../bin)  # From lib/python3.X/site-packages/stridesim.
else()
  set(installed_package ${STRIDESIM_INSTALL_PYTHONDIR}/stridesim)
  cmake_path(ABSOLUTE_PATH installed_package BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
    OUTPUT_VARIABLE full_installed_package)
  file(RELATIVE_PATH way_to_programs ${full_installed_package} ${CMAKE_INSTALL_FULL_BINDIR})
endif()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/installed/program.txt
  CONTENT "${way_to_programs}/$<TARGET_FILE_NAME:stridesim>\n")
install(FILES ${python_sources} ${built_package}/_version.py
  ${PROJECT_BINARY_DIR}/installed/program.txt DESTINATION ${installed_package})
