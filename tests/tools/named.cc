/* Functions whose demangled names differ from those in the source. Each loses one block. */

// NOLINTBEGIN(clang-analyzer-*)
#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline)) inline
#define LOSE(bytes) (sink = new char[bytes], sink = nullptr)

static void *volatile sink;

namespace {
APART void hidden(int bytes) { /* gcc makes a copy of this for the constant */
    LOSE(bytes);
}
} // namespace

APART __attribute__((abi_tag("new"))) void tagged() {
    LOSE(102);
}

template <class Number> APART Number twice(Number value) {
    LOSE(103);
    return value + value;
}

namespace shop {
struct Cart {
    APART void operator()(int) const {
        LOSE(104);
    }
    template <class Other> APART bool operator<(Other) const {
        LOSE(105);
        return false;
    }
};

INLINED void inner() {
    LOSE(106); /* in inner */
}

INLINED void middle() {
    inner(); /* in middle */
}

APART void outer() {
    middle(); /* in outer */
}
} // namespace shop

int main(int argc, char **) {
    hidden(101);
    tagged();
    shop::Cart()(argc);
    shop::outer(); /* in main */
    return (twice<unsigned>(argc) == 0) + (shop::Cart() < argc);
}
// NOLINTEND(clang-analyzer-*)
