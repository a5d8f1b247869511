/* The README's challenge, which checks a password one character at a time. */
#include <stdio.h>

int main(void) {
    static const volatile char password[] = "needle\n";
    char line[32] = "";
    size_t right = 0;
    if (fgets(line, sizeof line, stdin))
        while (password[right] && line[right] == password[right])
            right++;
    puts(password[right] ? "wrong" : "right");
    return 0;
}
