# The kit: the folder that `hatpin root` prints, laid out as Pin's is. Also the files for
# pkg-config and for CMake's find_package.

set(kit ${CMAKE_BINARY_DIR}/${kit_folder})
set(headers ${CMAKE_BINARY_DIR}/${kit_headers})
set(generated_headers ${CMAKE_BINARY_DIR}/${kit_generated_headers})
set(library ${CMAKE_BINARY_DIR}/lib/libhatpin.so)
set(launcher ${CMAKE_BINARY_DIR}/bin/hatpin)

# kit_links(TARGET LINK...), where a relative link is in the kit.
function(kit_links target)
  foreach(link ${ARGN})
    get_filename_component(link ${link} ABSOLUTE BASE_DIR ${kit})
    get_filename_component(folder ${link} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${target} ${link} SYMBOLIC)
  endforeach()
endfunction()

# kit_files(TEXT FILE...), which leaves alone the files that hold that text already.
function(kit_files text)
  foreach(file ${ARGN})
    file(CONFIGURE OUTPUT ${kit}/${file} CONTENT "${text}\n")
  endforeach()
endfunction()

kit_links(${launcher} pin pin.sh intel64/bin/pinbin)

file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/include include/*)
foreach(header ${public_headers})
  kit_links(${CMAKE_SOURCE_DIR}/include/${header} ${headers}/${header})
endforeach()
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/include)
kit_links(${CMAKE_BINARY_DIR}/include ${generated_headers})
kit_links(${headers} source/tools/InstLib source/tools/Utils extras/xed-intel64/include/xed)

kit_links(${kit}/intel64 ia32)
kit_links(${kit}/extras/xed-intel64 extras/xed-ia32)

foreach(makefile Config/makefile.config Config/makefile.default.rules Config/copy.c
                 makefile.gnu.config)
  get_filename_component(name ${makefile} NAME)
  configure_file(kit/${name} ${kit}/source/tools/${makefile} @ONLY)
endforeach()
set(package_definitions ${tool_definitions_text})
configure_file(kit/hatpin.pc.in lib/pkgconfig/hatpin.pc @ONLY)
set(package_definitions ${tool_definitions_ia32_text})
configure_file(kit/hatpin.pc.in lib/pkgconfig/hatpin-ia32.pc @ONLY)
configure_file(kit/hatpin-config.cmake.in lib/cmake/hatpin/hatpin-config.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(lib/cmake/hatpin/hatpin-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)

# For makefiles that spell out Pin's libraries. Each is a linker script that names what does that
# library's job here, or an empty archive where libhatpin.so or a header does it already.
set(crt intel64/runtime/pincrt)
kit_files("{ global: *; };" source/include/pin/pintool.ver)
kit_files("INPUT(\"${library}\")" intel64/lib/libpin.a extras/xed-intel64/lib/libxed.a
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
  kit_links(${path} ${crt}/${object})
endforeach()

add_library(zeroed_memory STATIC kit/zeroed_memory.c)
target_link_libraries(zeroed_memory PRIVATE hatpin_settings)
set_target_properties(zeroed_memory PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${kit}/intel64/lib)
