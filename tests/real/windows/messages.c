// Wine's Linux side calls back into a window procedure, which calls it again.
#include <stdio.h>
#include <windows.h>

static LRESULT CALLBACK answer(HWND window, UINT message, WPARAM depth, LPARAM unused) {
    if (message == WM_CREATE)
        puts("created");
    if (message == WM_USER)
        return depth ? depth + SendMessageA(window, WM_USER, depth - 1, 0) : 0;
    return DefWindowProcA(window, message, depth, unused);
}

int main(void) {
    RegisterClassA(&(WNDCLASSA){.lpfnWndProc = answer, .lpszClassName = "answer"});
    HWND window = CreateWindowA("answer", "", 0, 0, 0, 0, 0, HWND_MESSAGE, NULL, NULL, NULL);
    printf("sum: %d\n", (int)SendMessageA(window, WM_USER, 10, 0));
    return !DestroyWindow(window);
}
