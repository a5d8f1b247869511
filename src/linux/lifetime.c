/* Taking a process over for the guest, and handing it back. */
#include "linux/lifetime.h"

#include <asm/hwcap2.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "core/system.h"
#include "linux/i386/i386.h"
#include "linux/identity/identity.h"
#include "linux/memory/watched_pages.h"
#include "linux/restartable.h"
#include "linux/thread/thread.h"
#include "linux/wine/wine.h"
#include "x86/features.h"
#include "x86/state.h"

static GuestAddress guest_stack_limit;

int system_prepare(GuestAddress stack_limit) {
    guest_stack_limit = stack_limit;
    features_detect(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE);
    system_first_thread_begin();
    int word_size = attachment ? attachment->word_size : program_open();
    *thread_identity(current_thread()) = process_first_identity();
    return word_size;
}

void system_start_program(Thread *thread, LoadedProgram *loaded) {
    if (attachment) {
        attach_survey(loaded);
        wine_start_attached(loaded);
        return;
    }
    program_load(guest_stack_limit, loaded);
    rseq_note_file(&loaded->program);
    wine_start(thread);
    Machine *machine = thread_machine(thread);
    machine->pc = loaded->entry;
    machine->gpr[X86_RSP] = loaded->stack_pointer;
    machine->flags = FLAGS_ALWAYS_SET;
    machine_reset_vectors(machine);
    signals_start(signal_state(thread));
    /* The tool's main may have changed the real mask. */
    signals_unblock(thread);
}

static void publish_state(EngineState state) {
    __atomic_store_n(&hatpin_control.state, state, __ATOMIC_SEQ_CST);
}

void system_release_program(Thread *thread) {
    if (attachment)
        attach_take_threads(thread);
    publish_state(ENGINE_RUNNING);
}

void system_await_detach(void) {
    publish_state(ENGINE_DETACHING);
    signals_set_real_mask(~FAULT_SIGNALS);
}

void system_prepare_detach(void) {
    watched_pages_release_all();
    if (i386_vdso.is_ours && !attachment)
        i386_vdso_ask_kernel();
    /* Ignoring a signal discards it, so no late interrupt reaches the guest's own handler. */
    RAW_SYSCALL(SYS_rt_sigaction, INTERRUPT_SIGNAL, &(Action){.handler = HANDLER_IGNORE}, NULL,
                sizeof(SignalSet));
    FOR_EACH_THREAD(thread) {
        __atomic_store_n(&thread->interrupt_in_flight, 0, __ATOMIC_SEQ_CST);
    }
    signals_hand_actions_to_kernel(signal_state(current_thread())->actions, ~(SignalSet)0);
    limits_apply_for_real(current_thread());
    /* After PIN_Detach the tool's own threads go on. */
    if (system_detach_is_requested() || !host_has_tool_threads())
        host_descriptors_close_all();
    hatpin_control.has_tool_threads = host_has_tool_threads();
    publish_state(ENGINE_DETACHED);
}

void system_go_native(Thread *thread) {
    SignalState *state = signal_state(thread);
    engine_lock();
    rseq_abort(thread);
    engine_unlock();
    signals_block_all_now();
    signals_requeue_all(state);
    seccomp_install_for_real(thread);
    frame_go_native(thread, state->mask);
}
