# What `make install` and the .deb hold, but for the kit, which installs itself. hatpin's own files
# keep the build folder's layout under one folder, so an installation works wherever it is moved.

file(GLOB about_files CONFIGURE_DEPENDS tools/*/about.txt)

set(manual ${CMAKE_BINARY_DIR}/to_install/hatpin.1)
add_custom_command(OUTPUT ${manual}
  COMMAND ${PYTHON} ${CMAKE_SOURCE_DIR}/packaging/manual.py $<TARGET_FILE:launcher> ${manual}
  DEPENDS packaging/manual.py docs/command-line.md launcher ${about_files} VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual})

install(TARGETS launcher DESTINATION ${installed_home}/bin)
install(TARGETS hatpin DESTINATION ${installed_home}/lib)
install(TARGETS engine tool_solve DESTINATION ${installed_home}/lib/hatpin)
foreach(about_file ${about_files})
  get_filename_component(folder ${about_file} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  install(TARGETS tool_${name} DESTINATION ${installed_home}/lib/hatpin/tools)
  install(FILES ${about_file} DESTINATION ${installed_home}/lib/hatpin/tools RENAME ${name}.txt)
endforeach()

file(CREATE_LINK ../${installed_home}/bin/hatpin ${CMAKE_BINARY_DIR}/to_install/hatpin SYMBOLIC)
install(FILES ${CMAKE_BINARY_DIR}/to_install/hatpin DESTINATION bin)
install(FILES ${manual} DESTINATION share/man/man1)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME hatpin)
install(FILES README.md DESTINATION share/doc/hatpin)
install(DIRECTORY docs examples DESTINATION share/doc/hatpin PATTERN obj-* EXCLUDE
        PATTERN *.so EXCLUDE)

# The list for `make uninstall` goes with the installation. Returning leaves out CMake's own list in
# the build folder, which after `sudo make install` would be root's and stop the next install.
install(CODE "set(home ${installed_home})")
install(CODE [[
  set(list "")
  foreach(file ${CMAKE_INSTALL_MANIFEST_FILES})
    file(RELATIVE_PATH file "${CMAKE_INSTALL_PREFIX}" "${file}")
    string(APPEND list "${file}\n")
  endforeach()
  file(WRITE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${home}/installed-files" "${list}")
  return()
]])
