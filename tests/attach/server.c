/* Prints a port on loopback, and answers each HTTP request there with its path, on a new thread. */
#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *answer(void *argument) {
    int connection = (int)(long)argument;
    char request[1024] = "", path[64] = "";
    for (size_t used = 0; !strstr(request, "\r\n\r\n");) {
        ssize_t size = read(connection, request + used, sizeof request - 1 - used);
        if (size <= 0)
            abort();
        used += size;
    }
    sscanf(request, "GET %63s", path);
    dprintf(connection, "HTTP/1.0 200 OK\r\n\r\n%s", path);
    close(connection);
    return NULL;
}

int main(void) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, &address, size) || listen(listener, 16) ||
        getsockname(listener, &address, &size))
        return 1;
    dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));
    for (pthread_t thread;; pthread_detach(thread)) {
        long connection = accept(listener, NULL, NULL);
        if (connection < 0 ||
            pthread_create(&thread, NULL, answer, (void *)connection)) /* NOLINT: just a number */
            return 1;
    }
}
