# XED's enumerations, their names, and the tables that lead to them from Zydis's.
include(src/api/xed/generate.cmake)
include(src/api/xed/names.cmake)
xed_write_files(${CMAKE_BINARY_DIR}/include/hatpin/xed_enums.h
                ${CMAKE_BINARY_DIR}/generated/xed_tables.h)
target_include_directories(hatpin_objects PRIVATE ${CMAKE_BINARY_DIR}/generated)

# Tools include XED's headers by these names, with or without the folder. Each gives all of XED.
foreach(name category-enum decode decoded-inst decoded-inst-api disas error-enum extension-enum
             iclass-enum inst isa-set-enum operand-enum reg-enum state syntax-enum types)
  list(APPEND xed_headers xed-${name}.h xed/xed-${name}.h)
endforeach()
foreach(header ${xed_headers} xed/xed-interface.h)
  file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/include/${header}
       CONTENT "#include <xed-interface.h>\n")
endforeach()

# The functions that a tool built with TARGET_IA32 calls.
find_program(PYTHON python3 REQUIRED)
file(GLOB declaring_headers CONFIGURE_DEPENDS include/hatpin/*.h)
set(i386_adapters ${CMAKE_BINARY_DIR}/generated/i386_adapters.c)
add_custom_command(OUTPUT ${i386_adapters}
  COMMAND ${PYTHON} ${CMAKE_SOURCE_DIR}/src/api/i386/generate.py ${i386_adapters}
          ${CMAKE_C_COMPILER} -I${CMAKE_SOURCE_DIR}/include -I${CMAKE_BINARY_DIR}/include
  DEPENDS src/api/i386/generate.py src/api/i386/adapters.c ${declaring_headers} VERBATIM)
target_sources(hatpin_objects PRIVATE ${i386_adapters})
