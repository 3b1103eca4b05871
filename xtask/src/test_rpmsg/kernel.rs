//! Builds a User Mode Linux kernel with the RPMsg drivers, from the distribution's source package.

use crate::shell::{Result, Run, apt_get, command, install_packages};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// What a Rust program needs, and the drivers. RPMsg needs DMA, which this architecture has only with PCI,
/// and its character device needs the network stack.
const ENABLED: &str = "64BIT PRINTK PRINTK_TIME BUG TTY NULL_CHAN STDERR_CONSOLE BINFMT_ELF BINFMT_SCRIPT MULTIUSER \
    FUTEX EPOLL EVENTFD SIGNALFD TIMERFD POSIX_TIMERS HIGH_RES_TIMERS FILE_LOCKING ADVISE_SYSCALLS SHMEM TMPFS PROC_FS \
    SYSFS DEVTMPFS DEVTMPFS_MOUNT HOSTFS NET INET UNIX VIRTIO_UML UML_PCI_OVER_VIRTIO \
    RPMSG_VIRTIO RPMSG_NS RPMSG_CHAR RPMSG_CTRL";
const DISABLED: &str = "IPV6 INET_DIAG WIRELESS ETHTOOL_NETLINK PTP_1588_CLOCK";
/// Without a device id for PCI, each boot prints a warning.
const UNUSED_DEVICE_ID: [&str; 3] = ["--set-val", "UML_PCI_OVER_VIRTIO_DEVICE_ID", "1234"];

/// The RPMsg drivers sleep in their ring callbacks, so the transport must call them from a work item, as remoteproc
/// drivers do. These are the only changes to the kernel: text to find, and what replaces it, where `@` is that text.
const TRANSPORT: &str = "arch/um/drivers/virtio_uml.c";
const EDITS: [(&str, &str); 5] = [
    ("int kick_fd, call_fd;", "@ struct work_struct work; struct virtqueue *vq;"),
    (
        "static irqreturn_t vu_interrupt(",
        "static void vu_work(struct work_struct *work)
        { vring_interrupt(0, container_of(work, struct virtio_uml_vq_info, work)->vq); }\n@",
    ),
    ("ret |= vring_interrupt(irq, vq);", "{ schedule_work(&info->work); ret = IRQ_HANDLED; }"),
    ("vq->priv = info;", "@ info->vq = vq; INIT_WORK(&info->work, vu_work);"),
    ("vring_del_virtqueue(vq);\n\tkfree(info);", "cancel_work_sync(&info->work); @"),
];

/// The kernel from `package`, or from the distribution's usual one. It is built once, and kept in the user's cache.
pub fn cached(package: Option<&str>) -> Result<PathBuf> {
    let mut recipe = DefaultHasher::new();
    (ENABLED, DISABLED, UNUSED_DEVICE_ID, EDITS).hash(&mut recipe);
    let folder = cache_folder()?;
    let kernel = folder.join(format!("{}-{:016x}", package.unwrap_or("linux"), recipe.finish()));
    if !kernel.exists() {
        // Another checkout may be building the same.
        let work = folder.join(format!("build-{}", std::process::id()));
        fs::create_dir_all(&work)?;
        let built = build(package, &work).and_then(|built| Ok(fs::rename(built, &kernel)?));
        fs::remove_dir_all(&work)?;
        built?;
    }
    Ok(kernel)
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(cache.ok_or("set XDG_CACHE_HOME to a folder for the kernel")?.join("orbus"))
}

/// The oldest version on offer, as boards run old kernels, whose drivers forgive less.
fn usual_package() -> Result<String> {
    let depends = command("apt-cache", &["depends", "linux-source"]).read()?;
    let name = depends.split_whitespace().find(|word| word.starts_with("linux-source-"));
    let name = name.ok_or("the package linux-source names no kernel")?;
    let versions = command("apt-cache", &["madison", name]).read()?;
    let oldest = versions.lines().rev().find_map(|line| line.split('|').nth(1));
    Ok(format!("{name}={}", oldest.ok_or("no version of the kernel's source is on offer")?.trim()))
}

/// Leaves the source in `work`.
fn fetch(package: Option<&str>, work: &Path) -> Result {
    apt_get(&["update"])?.run()?;
    let package = package.map_or_else(usual_package, |package| Ok(package.into()))?;
    command("apt-get", &["-qq", "-o", "APT::Sandbox::User=root", "download", &package]).current_dir(work).run()?;
    // The headers that it leaves out are a third of the source.
    let unpack = "dpkg-deb -x *.deb deb && tar -xf deb/usr/src/linux-source-*.tar.* --strip-components=1 \
        --exclude='*/drivers/gpu/drm/amd/include' --exclude='*/boot/dts'";
    command("sh", &["-c", unpack]).current_dir(work).run()
}

fn patch(file: &Path) -> Result {
    let mut source = fs::read_to_string(file)?;
    for (old, new) in EDITS {
        if source.matches(old).count() != 1 {
            return Err(format!("this kernel's {TRANSPORT} does not have {old:?} exactly once").into());
        }
        source = source.replace(old, &new.replace('@', old));
    }
    Ok(fs::write(file, source)?)
}

fn build(package: Option<&str>, work: &Path) -> Result<PathBuf> {
    install_packages(&["bc", "bison", "bzip2", "flex", "gcc", "libc6-dev", "make", "xz-utils"])?;
    fetch(package, work)?;
    patch(&work.join(TRANSPORT))?;

    let jobs = format!("-j{}", std::thread::available_parallelism()?);
    let make = |target| command("make", &["-s", "ARCH=um", &jobs, target]).current_dir(work).read();
    let each = |flag, options: &'static str| options.split(' ').flat_map(move |option| [flag, option]);
    make("tinyconfig")?;
    let mut config = command(work.join("scripts/config"), &UNUSED_DEVICE_ID);
    config.args(each("--enable", ENABLED)).args(each("--disable", DISABLED)).current_dir(work).read()?;
    make("olddefconfig")?;
    let settled = fs::read_to_string(work.join(".config"))?;
    if let Some(dropped) = ENABLED.split(' ').find(|option| !settled.contains(&format!("\nCONFIG_{option}=y"))) {
        return Err(format!("this kernel does not take CONFIG_{dropped}").into());
    }
    eprintln!("== building the kernel, which takes a few minutes once");
    make("linux")?;
    Ok(work.join("linux"))
}
