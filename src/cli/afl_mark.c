/* afl-fuzz refuses a target unless the file on its command line holds this name, with the null
 * behind it. For `hatpin -t afl` that file is the launcher. */
__attribute__((used)) static const char afl_map_variable[] = "__AFL_SHM_ID";
