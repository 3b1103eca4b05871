//! The tests' unsafe code: an allocator that counts, a ban on system calls, fork, signals and mounts.
#![allow(unsafe_code)]

use rustix::fs::inotify;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::os::fd::IntoRawFd;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// How many times this thread allocates during `action`.
pub fn allocations(action: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    action();
    ALLOCATIONS.get() - before
}

fn exit_now(code: i32) -> ! {
    // SAFETY: it runs no more of this process's code.
    unsafe { libc::_exit(code) }
}

/// Runs `action` and exits. A system call of this thread kills the process with SIGSYS instead.
pub fn exit_after_no_system_calls(action: impl FnOnce()) -> ! {
    let step = |code: u32, k: u32, jt: u8| libc::sock_filter { code: code as u16, k, jt, jf: 0 };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_exit_group as u32, 2),
        // Reading the clock enters the kernel only on machines whose clock the vDSO cannot read.
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_clock_gettime as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true).unwrap();
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable).unwrap();
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the program outlives the call, which copies it.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) }, 0);
    action();
    exit_now(0)
}

/// Gives the child `None`. Only a role may call this, as other tests' threads would hold locks.
pub fn fork() -> Option<rustix::process::Pid> {
    // SAFETY: the C library keeps its allocator usable, and what the bus's thread holds is what is tested.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    rustix::process::Pid::from_raw(child)
}

/// Runs `action` in a forked child, and fails if that does.
pub fn in_fork(action: impl FnOnce()) {
    let Some(child) = fork() else {
        crate::rig::die_with_parent();
        exit_now(std::panic::catch_unwind(std::panic::AssertUnwindSafe(action)).is_err().into())
    };
    let (_, status) = rustix::process::waitpid(Some(child), rustix::process::WaitOptions::empty()).unwrap().unwrap();
    assert_eq!(status.exit_status(), Some(0));
}

/// Runs `send` with SIGTERM blocked in this thread, and then takes that signal as `signalfd` would.
pub fn take_sigterm(send: impl FnOnce()) {
    // SAFETY: all zeroes is an empty set, and each call gets valid pointers.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&raw mut set, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const set, std::ptr::null_mut());
        send();
        assert_eq!(libc::sigwait(&raw const set, &mut 0), 0);
    }
}

/// Has SIGIO kill this process inside the system call that causes this event in a folder.
pub fn die_at(folder: &std::path::Path, event: inotify::WatchFlags) {
    let watcher = inotify::init(inotify::CreateFlags::CLOEXEC).unwrap();
    inotify::add_watch(&watcher, folder, event).unwrap();
    let fd = watcher.into_raw_fd();
    // SAFETY: the descriptor stays open, and both commands take an integer.
    unsafe {
        assert_eq!(libc::fcntl(fd, libc::F_SETOWN, libc::getpid()), 0);
        assert_eq!(libc::fcntl(fd, libc::F_SETFL, libc::O_ASYNC), 0);
    }
}

/// Gives this thread, and those that it starts, mounts that no other process sees.
pub fn unshare_mounts() {
    use rustix::mount::{MountPropagationFlags, mount_change};
    // SAFETY: the descriptor table stays shared.
    unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::NEWNS) }.unwrap();
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).unwrap();
}
