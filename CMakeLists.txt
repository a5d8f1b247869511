cmake_minimum_required(VERSION 3.18)
project(hatpin VERSION 0.1.0 LANGUAGES C CXX ASM)

if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "hatpin itself needs gcc. Run: make clean && make CC=gcc CXX=g++")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A gcc other than Debian 12's has warnings of its own, which must not stop a user's build.
set(warning_flags -Wall -Wextra)
if(CMAKE_C_COMPILER_VERSION MATCHES "^12\\.")
  list(APPEND warning_flags -Werror)
endif()

# Every folder with a build.cmake adds its own generated files and targets.
add_library(hatpin_settings INTERFACE)
target_include_directories(hatpin_settings INTERFACE src include ${CMAKE_BINARY_DIR}/include)
target_compile_definitions(hatpin_settings INTERFACE _GNU_SOURCE
                           HATPIN_VERSION_TEXT="${PROJECT_VERSION}")
target_compile_options(hatpin_settings INTERFACE ${warning_flags})

# The build folder's bin, lib and kit are installed together here, under the prefix.
set(installed_home lib/hatpin)

file(GLOB parts CONFIGURE_DEPENDS src/*/build.cmake */build.cmake)
include(kit/tool-flags.cmake)
include(src/engine/build.cmake)
list(FILTER parts EXCLUDE REGEX "src/engine/")
foreach(part ${parts})
  include(${part})
endforeach()
include(packaging/install.cmake)
