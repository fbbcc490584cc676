cmake_minimum_required(VERSION 3.16)
project(pig_weight_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages}
  DEPENDENCIES builtin_interfaces sensor_msgs std_msgs)

# CMake refuses to export an include folder inside the source tree, such as NumPy's in .venv.
set(bindings ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${bindings})
  get_target_property(folders ${bindings} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders)
    list(FILTER folders EXCLUDE REGEX "site-packages/numpy/")
    set_target_properties(${bindings} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endif()

# The generator owns the Python package and its __init__.py, so our code is installed into it.
# ament_python_install_package would collide with it.
set(python_dir ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_NAME}/*.py)
list(FILTER modules EXCLUDE REGEX "/__init__\\.py$")
install(FILES ${modules} DESTINATION ${python_dir})
file(GLOB inits CONFIGURE_DEPENDS ${PROJECT_NAME}/*/__init__.py)
foreach(init ${inits})
  get_filename_component(subpackage ${init} DIRECTORY)
  install(DIRECTORY ${subpackage} DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
endforeach()

foreach(node quality_gate segmenter dorsal_features weight_estimator visualizer bag_player
    herd_recorder tag_reader scale_reader)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(PROGRAMS scripts/pig-weight DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
