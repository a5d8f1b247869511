# The hatpin command. It is static, so the guest's LD_PRELOAD and the like cannot affect it.
file(GLOB launcher_sources CONFIGURE_DEPENDS src/cli/*.c src/cli/attach/*.c src/cli/solve/*.c)
add_executable(launcher ${launcher_sources} src/base/options.c src/base/fail.c
               src/base/ledger.c src/linux/attach/maps.c src/linux/load/executable.c
               tools/common/text.c)
target_include_directories(launcher PRIVATE tools)
target_link_libraries(launcher PRIVATE hatpin_settings)
target_link_options(launcher PRIVATE -static)
target_compile_definitions(launcher PRIVATE
  TOOL_COMPILE_FLAGS="${tool_compile_flags_text}"
  TOOL_DEFINITIONS="${tool_definitions_text}"
  TOOL_DEFINITIONS_IA32="${tool_definitions_ia32_text}"
  TOOL_C_FLAGS_IA32="${tool_c_flags_ia32_text}"
  TOOL_CXX_FLAGS_IA32="${tool_cxx_flags_ia32_text}"
  TOOL_LINK_FLAGS="${tool_link_flags_text}"
  KIT_FOLDER="${kit_folder}"
  KIT_HEADERS="${kit_headers}"
  KIT_GENERATED_HEADERS="${kit_generated_headers}")
set_target_properties(launcher PROPERTIES OUTPUT_NAME hatpin RUNTIME_OUTPUT_DIRECTORY bin)
