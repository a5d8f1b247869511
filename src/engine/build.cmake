# libhatpin.so holds the whole engine. The engine program only reserves thread storage for it.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
     src/base/*.c src/core/*.c src/plan/*.c src/x86/*.c src/x86/*.S src/linux/*.c src/linux/*.S
     src/host/*.c src/host/*.S src/image/*.c src/api/*.c src/api/*.S)
list(APPEND engine_sources src/engine/entry.c)

# The one piece of 32-bit code, which needs no 32-bit library.
set(vdso_folder ${CMAKE_SOURCE_DIR}/src/linux/i386/vdso)
set(vdso_file ${CMAKE_BINARY_DIR}/vdso32.so)
list(REMOVE_ITEM engine_sources ${vdso_folder}/image.S)
add_custom_command(OUTPUT ${vdso_file} DEPENDS ${vdso_folder}/image.S ${vdso_folder}/image.lds
                   COMMAND ${CMAKE_C_COMPILER} -m32 -nostdlib -shared -s -o ${vdso_file}
                           -T ${vdso_folder}/image.lds ${vdso_folder}/image.S
                           -Wl,-soname=linux-gate.so.1,--hash-style=both,--build-id=none
                           -Wl,--eh-frame-hdr VERBATIM)
set_source_files_properties(src/linux/i386/vdso_image.S PROPERTIES OBJECT_DEPENDS ${vdso_file}
                            COMPILE_DEFINITIONS I386_VDSO_FILE="${vdso_file}")

# Unit tests link these objects directly.
add_library(hatpin_objects OBJECT ${engine_sources})
target_link_libraries(hatpin_objects PUBLIC hatpin_settings ${ZYDIS_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_options(hatpin_objects PRIVATE -fvisibility=hidden -ftls-model=initial-exec
                       -ffunction-sections -fdata-sections)
set_target_properties(hatpin_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(hatpin SHARED)
target_link_libraries(hatpin PRIVATE hatpin_objects)
target_link_options(hatpin PRIVATE -Wl,-Bsymbolic -Wl,-z,now -Wl,-z,defs -Wl,-z,noexecstack
                    -Wl,--gc-sections -Wl,--entry=hatpin_control)
# Small variables then share a page or two, and a forked child has fewer to copy.
target_link_options(hatpin PRIVATE -Wl,--sort-section=alignment)
set_target_properties(hatpin PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib)

add_executable(engine src/engine/main.c)
target_link_libraries(engine PRIVATE hatpin_settings hatpin)
target_link_options(engine PRIVATE -pie -Wl,-z,now)
set_target_properties(engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY lib/hatpin
                      POSITION_INDEPENDENT_CODE ON BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/..")
