# The kit: the folder that `hatpin root` prints, laid out as Pin's is. Also the files for
# pkg-config and for CMake's find_package. Once installed, none of it holds an absolute path.

set(kit ${CMAKE_BINARY_DIR}/${kit_folder})
set(headers ${CMAKE_BINARY_DIR}/${kit_headers})

function(kit_install file)
  get_filename_component(folder ${kit_folder}/${file} DIRECTORY)
  install(FILES ${kit}/${file} DESTINATION ${installed_home}/${folder})
endfunction()

# kit_links(TARGET LINK...), with the target in the build folder and the links in the kit.
function(kit_links target)
  foreach(link ${ARGN})
    get_filename_component(folder ${kit}/${link} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(RELATIVE_PATH relative ${folder} ${target})
    file(CREATE_LINK ${relative} ${kit}/${link} SYMBOLIC)
    kit_install(${link})
  endforeach()
endfunction()

# kit_files(TEXT FILE...), which leaves alone the files that hold that text already.
function(kit_files text)
  foreach(file ${ARGN})
    file(CONFIGURE OUTPUT ${kit}/${file} CONTENT "${text}\n")
    kit_install(${file})
  endforeach()
endfunction()

kit_links(${CMAKE_BINARY_DIR}/bin/hatpin pin pin.sh intel64/bin/pinbin)

# In the build folder the headers are links, so that an edit takes effect at once.
file(MAKE_DIRECTORY ${headers} ${CMAKE_BINARY_DIR}/include)
file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/include include/*)
foreach(header ${public_headers})
  file(CREATE_LINK ${CMAKE_SOURCE_DIR}/include/${header} ${headers}/${header} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_BINARY_DIR}/include ${CMAKE_BINARY_DIR}/${kit_generated_headers} SYMBOLIC)
install(DIRECTORY include/ DESTINATION ${installed_home}/${kit_headers})
install(DIRECTORY ${CMAKE_BINARY_DIR}/include/
        DESTINATION ${installed_home}/${kit_generated_headers})
kit_links(${headers} source/tools/InstLib source/tools/Utils extras/xed-intel64/include/xed)

kit_links(${kit}/intel64 ia32)
kit_links(${kit}/extras/xed-intel64 extras/xed-ia32)

foreach(makefile Config/makefile.config Config/makefile.default.rules Config/copy.c
                 makefile.gnu.config)
  get_filename_component(name ${makefile} NAME)
  configure_file(kit/${name} ${kit}/source/tools/${makefile} @ONLY)
  kit_install(source/tools/${makefile})
endforeach()

# Writes the package files under FOLDER. HOME leads from there to where bin, lib and the kit are.
include(CMakePackageConfigHelpers)
function(package_files folder home)
  set(package_definitions ${tool_definitions_text})
  configure_file(kit/hatpin.pc.in ${folder}/pkgconfig/hatpin.pc @ONLY)
  set(package_definitions ${tool_definitions_ia32_text})
  configure_file(kit/hatpin.pc.in ${folder}/pkgconfig/hatpin-ia32.pc @ONLY)
  configure_file(kit/hatpin-config.cmake.in ${folder}/cmake/hatpin/hatpin-config.cmake @ONLY)
  write_basic_package_version_file(${folder}/cmake/hatpin/hatpin-config-version.cmake
                                   COMPATIBILITY AnyNewerVersion)
endfunction()
package_files(lib ..)
package_files(to_install/lib ../${installed_home})
install(DIRECTORY ${CMAKE_BINARY_DIR}/to_install/lib/ DESTINATION lib)

# For makefiles that spell out Pin's libraries. Each is a link or linker script to what does that
# library's job here, or an empty archive where libhatpin.so or a header does it already.
set(crt intel64/runtime/pincrt)
kit_files("{ global: *; };" source/include/pin/pintool.ver)
kit_links(${CMAKE_BINARY_DIR}/lib/libhatpin.so intel64/lib/libpin.a extras/xed-intel64/lib/libxed.a
          extras/xed2-intel64/lib/libxed.a)
kit_files("!<arch>" intel64/lib/libpindwarf.a intel64/lib/libpin3dwarf.a
          intel64/lib-ext/libdwarf.a intel64/lib/controller.a intel64/lib/regvallib.a
          ${crt}/libdl-dynamic.so)
kit_files("GROUP(-lc -lgcc)" ${crt}/libc-dynamic.so)
kit_files("INPUT(-lm)" ${crt}/libm-dynamic.so)
kit_files("INPUT(-lgcc_s)" ${crt}/libunwind-dynamic.so)
kit_files("INPUT(-lstdc++ -lgcc_s)" ${crt}/libstlport-dynamic.so ${crt}/libc++.so
          ${crt}/libc++abi.so)
foreach(object crtbeginS.o crtendS.o)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${object}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REMOVE ${kit}/${crt}/${object})
  configure_file(${path} ${kit}/${crt}/${object} COPYONLY)
  kit_install(${crt}/${object})
endforeach()

add_library(zeroed_memory STATIC kit/zeroed_memory.c)
target_link_libraries(zeroed_memory PRIVATE hatpin_settings)
set_target_properties(zeroed_memory PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${kit}/intel64/lib)
kit_install(intel64/lib/libzeroed_memory.a)
