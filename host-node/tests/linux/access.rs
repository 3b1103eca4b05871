//! A bus is private to its user unless its folder is shared with a group.

use crate::messages::{Rebuilt, TICK, tick};
use crate::rig::{PATIENCE, Rig, assert_explains, die_with_parent, role};
use orbus_host::{Bus, Topic};
use rustix::process::{Gid, Uid, geteuid};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

const ALICE: u32 = 61_001;
const BOB: u32 = 61_002;
const OUTSIDER: u32 = 61_003;
/// Alice and Bob are in it.
const GROUP: u32 = 61_000;

/// Changes the user of this thread and of those that it starts. Returns the bus's folder.
fn become_user(user: u64) -> PathBuf {
    let (user, group) = (user as u32, [Gid::from_raw(GROUP)]);
    rustix::thread::set_thread_groups(if matches!(user, ALICE | BOB) { &group } else { &[] }).unwrap();
    rustix::thread::set_thread_gid(Gid::from_raw(user)).unwrap();
    rustix::thread::set_thread_uid(Uid::from_raw(user)).unwrap();
    die_with_parent();
    std::env::var_os("ORBUS_BUS").unwrap().into()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o7777
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn rig_with_folder(mode: u32, owner: Option<u32>) -> Rig {
    let rig = Rig::new();
    set_mode(rig.folder().parent().unwrap(), 0o755);
    fs::create_dir(rig.folder()).unwrap();
    chown(rig.folder(), owner, owner.map(|_| GROUP)).unwrap();
    set_mode(&rig.folder(), mode);
    rig
}

#[test]
fn the_folder_decides_who_can_use_the_files_whatever_the_umask() {
    let program = role(|parent| {
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(parent.argument as u32));
        Bus::open().unwrap().advertise(TICK).unwrap();
    });
    for umask in [0, 0o077] {
        for (rig, folder, files) in [(Rig::new(), 0o700, 0o600), (rig_with_folder(0o2770, None), 0o2770, 0o660)] {
            rig.run(program, umask);
            assert_eq!(["", ".control", "tick.0"].map(|file| mode(&rig.folder().join(file))), [folder, files, files]);
        }
    }
}

#[test]
fn a_folder_that_anyone_can_write_to_is_refused() {
    let rig = rig_with_folder(0o1777, None);
    assert_explains(Bus::open_at(rig.folder()), &rig.folder(), "one of its own");
    assert!(rig.files().is_empty());
}

#[test]
fn a_name_means_a_folder_of_the_users_own() {
    let expected = format!("/dev/shm/orbus-{}-test_rig", geteuid().as_raw());
    assert_eq!(Bus::folder_of("test_rig").unwrap(), Path::new(&expected));
    assert_eq!(Bus::folder_of("./here").unwrap(), Path::new("./here"));
    for name in ["", "..", "two words", "a_name_that_is_longer_than_24"] {
        assert_explains(Bus::folder_of(name), name.as_ref(), "a folder with a slash");
    }
}

#[test]
fn a_folder_that_is_closed_to_the_user_is_named_with_the_remedy() {
    let program = role(|_| {
        // Root can open anything only as long as it has its capabilities.
        let none = rustix::thread::CapabilitySet::empty();
        let sets = rustix::thread::CapabilitySets { effective: none, permitted: none, inheritable: none };
        rustix::thread::set_capabilities(None, sets).unwrap();
        assert_explains(Bus::open(), std::env::var("ORBUS_BUS").unwrap().as_ref(), "install -d -m 2770 -g GROUP");
    });
    rig_with_folder(0o500, None).run(program, 0);
}

#[test]
#[ignore = "needs root"]
fn another_user_is_refused_and_told_how_to_share() {
    let stranger = role(|parent| {
        let folder = become_user(parent.argument);
        assert_explains(Bus::open(), &folder, "install -d -m 2770 -g GROUP");
    });
    for (mode, owner, user) in [(0o700, 0, BOB), (0o700, ALICE, BOB), (0o770, ALICE, BOB), (0o2770, ALICE, OUTSIDER)] {
        let rig = rig_with_folder(mode, Some(owner));
        let _publisher = rig.open().advertise(TICK).unwrap();
        rig.run(stranger, user.into());
    }
}

#[test]
#[ignore = "needs root"]
fn root_and_users_meet_on_a_groups_bus_and_on_a_users_own() {
    let subscriber = role(|parent| {
        become_user(parent.argument);
        let bus = Bus::open().unwrap();
        let mut subscriber = bus.subscribe(TICK).unwrap();
        parent.say("ready");
        assert_eq!(subscriber.recv_timeout(PATIENCE), Ok(tick(1)));
    });
    let redefiner = role(|parent| {
        become_user(parent.argument);
        Bus::open().unwrap().advertise(Topic::<Rebuilt>::new("tick")).unwrap();
    });
    for (mode, owner, users) in [(0o2770, 0, [ALICE, BOB]), (0o2770, BOB, [BOB, ALICE]), (0o700, ALICE, [ALICE; 2])] {
        let rig = rig_with_folder(mode, Some(owner));
        let mut publisher = rig.open().advertise(TICK).unwrap();
        let mut subscribers = users.map(|user| rig.start(subscriber, user.into()));
        publisher.publish(&tick(1)).unwrap();
        subscribers.iter_mut().for_each(|subscriber| subscriber.finish());
        drop(publisher);
        rig.run(redefiner, users[0].into());
        rig.run(redefiner, users[1].into());
    }
}

#[test]
#[ignore = "needs root"]
fn a_bus_that_was_shared_after_its_first_use_says_what_is_left_to_do() {
    let member = role(|parent| {
        let folder = become_user(parent.argument);
        assert_explains(Bus::open(), &folder.join(".control"), "chmod -R g+rw");
    });
    let rig = rig_with_folder(0o700, Some(ALICE));
    drop(rig.open());
    set_mode(&rig.folder(), 0o2770);
    rig.run(member, BOB.into());
}

#[test]
#[ignore = "needs root"]
fn a_named_bus_is_never_a_link_or_another_users_folder() {
    let program = role(|_| {
        crate::system::unshare_mounts();
        rustix::mount::mount("tmpfs", "/dev/shm", "tmpfs", rustix::mount::MountFlags::empty(), None).unwrap();
        let [own, link, foreign] = ["own", "link", "foreign"].map(|name| Bus::folder_of(name).unwrap());
        assert_eq!(Bus::open_at("own").unwrap().folder(), own);
        std::os::unix::fs::symlink(&own, &link).unwrap();
        assert_explains(Bus::open_at("link"), &link, "not a folder");
        fs::create_dir(&foreign).and_then(|()| chown(&foreign, Some(ALICE), None)).unwrap();
        set_mode(&foreign, 0o2770);
        assert_explains(Bus::open_at("foreign"), &foreign, "belongs to user 61001");
    });
    Rig::new().run(program, 0);
}
