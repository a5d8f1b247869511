// Counts the calls to each routine, and the instructions that run in it.
#include "pin.H"

#include <deque>
#include <fstream>
#include <iomanip>
#include <iostream>

struct Routine {
    std::string name, image;
    ADDRINT address;
    UINT64 calls, instructions;
};

static KNOB<std::string> output(KNOB_MODE_WRITEONCE, "pintool", "o", "proccount.out",
                                "the file to write");
static std::ofstream out;
static std::deque<Routine> routines; // which never move, so calls can point into them

static VOID Increment(UINT64 *counter) {
    ++*counter;
}

static VOID OnRoutine(RTN rtn, VOID *) {
    std::string path = IMG_Name(SEC_Img(RTN_Sec(rtn)));
    routines.push_back({RTN_Name(rtn), path.substr(path.rfind('/') + 1), RTN_Address(rtn), 0, 0});
    Routine &routine = routines.back();
    RTN_Open(rtn);
    RTN_InsertCall(rtn, IPOINT_BEFORE, AFUNPTR(Increment), IARG_PTR, &routine.calls, IARG_END);
    for (INS ins = RTN_InsHead(rtn); INS_Valid(ins); ins = INS_Next(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(Increment), IARG_PTR, &routine.instructions,
                       IARG_END);
    RTN_Close(rtn);
}

template <typename Number>
static VOID Row(const std::string &name, const std::string &image, Number address, Number calls,
                Number instructions) {
    out << std::setw(23) << name << ' ' << std::setw(15) << image << ' ' << std::setw(18)
        << std::hex << address << std::dec << ' ' << std::setw(12) << calls << ' ' << std::setw(12)
        << instructions << '\n';
}

static VOID Fini(INT32, VOID *) {
    Row<const char *>("Procedure", "Image", "Address", "Calls", "Instructions");
    for (const Routine &routine : routines)
        if (routine.instructions)
            Row<UINT64>(routine.name, routine.image, routine.address, routine.calls,
                        routine.instructions);
}

int main(int argc, char *argv[]) {
    if (PIN_Init(argc, argv)) {
        std::cerr << KNOB_BASE::StringKnobSummary();
        return 1;
    }
    out.open(output.Value());
    if (!out) {
        perror(output.Value().c_str());
        return 1;
    }
    PIN_InitSymbols();
    RTN_AddInstrumentFunction(OnRoutine, nullptr);
    PIN_AddFiniFunction(Fini, nullptr);
    PIN_StartProgram();
}
