# How tools are built. `hatpin build`, the makefiles, pkg-config and the CMake package all take
# these lists.

# These keep analysis routines free of calls and checks that would stop them being inlined. Tools
# are written for Pin's -fno-strict-aliasing.
set(tool_compile_flags -fPIC -ftls-model=initial-exec -fno-plt -fno-semantic-interposition
    -fno-stack-protector -fcf-protection=none -fno-strict-aliasing)
set(tool_definitions -DTARGET_LINUX -DTARGET_IA32E -DHOST_IA32E)

# For 32-bit programs. Such a tool casts between its 64-bit pointers and a 32-bit ADDRINT.
set(tool_definitions_ia32 -DTARGET_LINUX -DTARGET_IA32 -DHOST_IA32)
set(tool_c_flags_ia32 -Wno-int-to-pointer-cast -Wno-pointer-to-int-cast)
set(tool_cxx_flags_ia32 -Wno-int-to-pointer-cast -fpermissive)

# Without -Bsymbolic a tool's global named `step` would bind to libc's.
set(tool_link_flags -Wl,-Bsymbolic -Wl,-z,defs -Wl,-z,now -Wl,-z,noexecstack)

# Relative to the build folder. The headers sit where Pin keeps its own.
set(kit_folder kit)
set(kit_headers ${kit_folder}/source/include/pin)
set(kit_generated_headers ${kit_headers}/gen)

foreach(list tool_compile_flags tool_definitions tool_link_flags tool_definitions_ia32
             tool_c_flags_ia32 tool_cxx_flags_ia32)
  list(JOIN ${list} " " ${list}_text)
endforeach()
