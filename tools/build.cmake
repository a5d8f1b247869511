# The ready-made tools. A folder with an about.txt is one, and becomes lib/hatpin/tools/NAME.so.
# They see the public headers and tools/common, and nothing of the engine.
add_library(tool_settings INTERFACE)
target_include_directories(tool_settings INTERFACE tools include ${CMAKE_BINARY_DIR}/include)
target_compile_definitions(tool_settings INTERFACE _GNU_SOURCE)
# A routine that uses vector registers would not be inlined.
target_compile_options(tool_settings INTERFACE ${tool_compile_flags} -fvisibility=hidden
                       -fno-tree-vectorize ${warning_flags} -Wno-unused-parameter)

file(GLOB common_sources CONFIGURE_DEPENDS tools/common/*.c)
add_library(tools_common STATIC ${common_sources})
target_link_libraries(tools_common PUBLIC tool_settings hatpin ${CMAKE_DL_LIBS})
add_dependencies(tools_common hatpin) # for the generated headers

file(GLOB about_files CONFIGURE_DEPENDS tools/*/about.txt)
foreach(about_file ${about_files})
  get_filename_component(folder ${about_file} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  file(STRINGS ${about_file} about)
  configure_file(${about_file} lib/hatpin/tools/${name}.txt COPYONLY) # for `hatpin tools`

  add_library(tool_${name} MODULE ${sources})
  target_link_libraries(tool_${name} PRIVATE tools_common)
  target_compile_definitions(tool_${name} PRIVATE TOOL_NAME="${name}" TOOL_ABOUT="${about}")
  target_compile_options(tool_${name} PRIVATE -flto) # see HOT in common/tool.h
  target_link_options(tool_${name} PRIVATE ${tool_link_flags} -flto -fno-tree-vectorize)
  set_target_properties(tool_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY lib/hatpin/tools SKIP_BUILD_RPATH ON)
endforeach()

# The counter behind `hatpin solve`. It is of no use by itself, so it is not among the others.
file(GLOB sources CONFIGURE_DEPENDS tools/solve/*.c)
add_library(tool_solve MODULE ${sources})
target_link_libraries(tool_solve PRIVATE tools_common)
target_link_options(tool_solve PRIVATE ${tool_link_flags})
set_target_properties(tool_solve PROPERTIES PREFIX "" OUTPUT_NAME solve
                      LIBRARY_OUTPUT_DIRECTORY lib/hatpin SKIP_BUILD_RPATH ON)
