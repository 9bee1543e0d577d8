# The Python package has its own library and command beside its modules.
if(SKBUILD)
  # A wheel cannot hold the links that a versioned library comes with.
  set_property(TARGET libnspan PROPERTY VERSION)
  set_property(TARGET libnspan PROPERTY SOVERSION)
  set_target_properties(libnspan PROPERTIES SUFFIX .so)
  install(TARGETS libnspan LIBRARY DESTINATION nspan COMPONENT python)
  install(TARGETS nspan RUNTIME DESTINATION nspan/bin COMPONENT python)
  return()
endif()

# The same layout from links, so that PYTHONPATH=build/python imports the working tree.
set(package ${PROJECT_BINARY_DIR}/python/nspan)
file(MAKE_DIRECTORY ${package}/bin)
file(GLOB modules CONFIGURE_DEPENDS python/nspan/*.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../libnspan${CMAKE_SHARED_LIBRARY_SUFFIX} ${package}/libnspan.so SYMBOLIC)
file(CREATE_LINK ../../../nspan ${package}/bin/nspan SYMBOLIC)
