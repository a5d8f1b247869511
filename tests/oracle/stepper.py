"""Single-steps a native program with ptrace, and gives its registers before each instruction."""

import ctypes
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass

TRACE_ME, PEEK_DATA, POKE_DATA, SINGLE_STEP, GET_REGISTERS, SET_REGISTERS = 0, 2, 5, 9, 12, 13
TRAP_FLAG, RESUME_FLAG = 0x100, 0x10000
SYSCALL, PUSHF = b"\x0f\x05", (b"\x9c", b"\x66\x9c")
MAX_STEPS = 100_000

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)
_libc.ptrace.restype = ctypes.c_ulong


class _Registers(ctypes.Structure):
    """The kernel's user_regs_struct."""
    _fields_ = [(name, ctypes.c_uint64) for name in """
        r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs flags rsp ss
        fs_base gs_base ds es fs gs""".split()]


@dataclass
class Run:
    states: list  # a dictionary of registers for each step; a rep instruction steps per element
    status: int
    stdout: bytes


def _ptrace(request, pid=0, address=None, data=None):
    ctypes.set_errno(0)
    result = _libc.ptrace(request, pid, address, data)
    if ctypes.get_errno():
        raise OSError(ctypes.get_errno(), f"ptrace request {request}")
    return result


def _hide_trap_flag(pid, registers, code):
    """Stepping sets the trap flag, and two instructions copy it to where the program sees it."""
    if code.startswith(SYSCALL):
        registers.r11 &= ~TRAP_FLAG
        _ptrace(SET_REGISTERS, pid, None, ctypes.byref(registers))
    elif code.startswith(PUSHF):
        _ptrace(POKE_DATA, pid, registers.rsp, _ptrace(PEEK_DATA, pid, registers.rsp) & ~TRAP_FLAG)


def _step_to_exit(pid):
    states, registers, code = [], _Registers(), b""
    while len(states) < MAX_STEPS:
        event = os.waitid(os.P_PID, pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        if event.si_code != os.CLD_TRAPPED:
            return states
        if event.si_status != signal.SIGTRAP:
            raise AssertionError(f"signal {event.si_status} at {registers.rip:#x}")
        _ptrace(GET_REGISTERS, pid, None, ctypes.byref(registers))
        _hide_trap_flag(pid, registers, code)
        state = {name: getattr(registers, name) for name, _ in registers._fields_}
        state["flags"] &= ~(TRAP_FLAG | RESUME_FLAG)
        states.append(state)
        code = _ptrace(PEEK_DATA, pid, registers.rip).to_bytes(8, "little")
        _ptrace(SINGLE_STEP, pid)
    raise AssertionError(f"still running after {MAX_STEPS} steps")


def single_step(program):
    with tempfile.TemporaryFile() as stdout:
        process = subprocess.Popen([program], stdin=subprocess.DEVNULL, stdout=stdout,
                                   preexec_fn=lambda: _ptrace(TRACE_ME))
        try:
            states = _step_to_exit(process.pid)
        finally:
            os.kill(process.pid, signal.SIGKILL)  # not yet reaped, so the id is still ours
            process.wait()
        stdout.seek(0)
        return Run(states, process.returncode, stdout.read())
