/* Runs its arguments as a command, from another folder and with nothing in its environment. */
#include <unistd.h>

int main(int argc, char **argv) {
    return argc > 1 && (chdir("/") || execve(argv[1], argv + 1, (char *[]){NULL}));
}
