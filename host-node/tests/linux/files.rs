//! File systems that are full, and files that are damaged or foreign.

use crate::messages::{FRAME, Frame, Rebuilt, TICK, Tick, tick};
use crate::rig::{Rig, assert_explains, role, set_limit};
use orbus_host::{Bus, Topic};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustix::fs::{CWD, FileType, Mode, mknodat};
use rustix::process::Resource;
use std::ffi::CStr;
use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

fn own_folder() -> PathBuf {
    std::env::var_os("ORBUS_BUS").unwrap().into()
}

fn mount_own_folder(kind: &str, options: &CStr) {
    crate::system::unshare_mounts();
    fs::create_dir(own_folder()).unwrap();
    rustix::mount::mount(kind, own_folder(), kind, rustix::mount::MountFlags::empty(), options).unwrap();
}

fn assert_works(bus: &Bus) {
    let mut subscriber = bus.subscribe(TICK).unwrap();
    bus.advertise(TICK).unwrap().publish(&tick(1)).unwrap();
    assert_eq!(subscriber.try_recv(), Ok(Some(tick(1))));
}

#[test]
fn a_file_size_limit_is_an_error_and_not_a_signal() {
    let program = role(|parent| {
        set_limit(Resource::Fsize, parent.argument);
        match Bus::open() {
            Ok(bus) => {
                assert_works(&bus);
                assert_explains(bus.advertise(FRAME), bus.folder(), "ulimit -f");
                // A replacement that fails leaves the old definition in use.
                assert_explains(bus.advertise(Topic::<Frame>::new("tick")), bus.folder(), "ulimit -f");
                assert_works(&bus);
            }
            refused => assert_explains(refused, &own_folder(), "ulimit -f"),
        }
    });
    let rig = Rig::new();
    rig.run(program, 4 << 10);
    assert!(rig.files().is_empty());
    rig.run(program, 256 << 10);
    assert_eq!(rig.files(), [".control", "tick.0"]);
}

#[test]
#[ignore = "needs root"]
fn a_full_file_system_is_an_error_and_what_exists_goes_on() {
    let program = role(|_| {
        mount_own_folder("tmpfs", c"size=2m,mode=700");
        let (bus, ballast) = (Bus::open().unwrap(), own_folder().join("ballast"));
        let mut publisher = bus.advertise(FRAME).unwrap();
        fs::write(&ballast, vec![1; 2 << 20]).unwrap_err();
        assert_explains(bus.advertise(TICK), bus.folder(), "no space left");
        assert_explains(Bus::open_at(own_folder().join("second")), bus.folder(), "no space left");

        // This touches every page of the ring and of the seats.
        let mut subscribers: Vec<_> = std::iter::from_fn(|| Bus::open().unwrap().subscribe(FRAME).ok()).collect();
        for number in 0..=publisher.depth().into() {
            publisher.publish(&Frame::new(1, number)).unwrap();
            assert_eq!(subscribers[0].try_recv().unwrap().unwrap().timestamp, number);
        }
        fs::remove_file(ballast).unwrap();
        assert_works(&bus);
    });
    Rig::new().run(program, 0);
}

#[test]
#[ignore = "needs root"]
fn a_file_system_without_fallocate_holds_a_bus() {
    let program = role(|_| {
        mount_own_folder("ramfs", c"mode=700");
        assert_works(&Bus::open().unwrap());
    });
    Rig::new().run(program, 0);
}

/// Ways to spoil a file that nothing has open.
const DAMAGE: [fn(&Path); 8] = [
    |file| fs::write(file, "").unwrap(),
    |file| fs::write(file, vec![0; fs::read(file).unwrap().len()]).unwrap(),
    |file| fs::write(file, vec![0xff; 1 << 20]).unwrap(),
    |file| fs::write(file, &fs::read(file).unwrap()[..20_000]).unwrap(),
    // The version.
    |file| fs::File::options().write(true).open(file).unwrap().write_all_at(&[0], 3).unwrap(),
    |file| fs::remove_file(file).and_then(|()| fs::create_dir(file)).unwrap(),
    |file| fs::remove_file(file).and_then(|()| std::os::unix::fs::symlink("nowhere", file)).unwrap(),
    |file| fs::remove_file(file).map(|()| mknodat(CWD, file, FileType::Fifo, Mode::RWXU, 0).unwrap()).unwrap(),
];

#[test]
fn a_damaged_control_file_is_named_with_the_remedy() {
    for damage in DAMAGE {
        let rig = Rig::new();
        drop(rig.open());
        let file = rig.folder().join(".control");
        damage(&file);
        assert_explains(Bus::open_at(rig.folder()), &file, "remove its folder");
    }
}

#[test]
fn a_bus_of_another_version_or_word_size_is_named_as_that_whatever_its_size() {
    let (own, other) = if cfg!(target_pointer_width = "64") { (0x80, 0x40) } else { (0x40, 0x80) };
    for (mark, cause) in [(own | 2, "version 2 of the layout, and this program version 1"), (other | 1, "-bit")] {
        let rig = Rig::new();
        drop(rig.open());
        let file = rig.folder().join(".control");
        fs::write(&file, [b'o', b'r', b'b', mark]).unwrap();
        assert_explains(Bus::open_at(rig.folder()), &file, cause);
    }
}

#[test]
fn a_program_that_insists_on_an_existing_bus_makes_none() {
    let rig = Rig::new();
    assert_explains(Bus::open_existing(rig.folder()), &rig.folder(), "there is no bus here");
    assert!(!rig.folder().exists());
    fs::create_dir(rig.folder()).unwrap();
    assert_explains(Bus::open_existing(rig.folder()), &rig.folder(), "there is no bus here");
    assert!(rig.files().is_empty());
    drop(rig.open());
    assert_works(&Bus::open_existing(rig.folder()).unwrap());
}

#[test]
fn a_damaged_topic_is_named_with_the_remedy_and_the_others_work() {
    for damage in DAMAGE {
        let rig = Rig::new();
        rig.open().advertise(FRAME).unwrap();
        let file = rig.folder().join("frame.0");
        damage(&file);
        let bus = rig.open();
        assert_explains(bus.subscribe(FRAME), &file, "remove its folder");
        assert_explains(bus.advertise(FRAME), &file, "remove its folder");
        assert_works(&bus);
        bus.for_each_instance(|found| assert_eq!(found.topic, "tick")).unwrap();
    }
}

#[test]
fn other_files_in_the_folder_are_left_alone() {
    let rig = Rig::new();
    fs::DirBuilder::new().create(rig.folder()).unwrap();
    fs::set_permissions(rig.folder(), std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    let names = [".control-notes", ".draft-notes", "manual.1", "notes.txt"];
    names.iter().for_each(|name| fs::write(rig.folder().join(name), "mine").unwrap());
    let bus = rig.open();
    assert_works(&bus);
    bus.for_each_instance(|found| assert_eq!(found.topic, "tick")).unwrap();
    bus.advertise(Topic::<Tick>::new("manual").instance(1)).unwrap_err();
    names.iter().for_each(|name| assert_eq!(fs::read(rig.folder().join(name)).unwrap(), b"mine"));
}

#[test]
fn a_bus_whose_folder_is_removed_says_so() {
    let rig = Rig::new();
    let bus = rig.open();
    fs::remove_dir_all(rig.folder()).unwrap();
    assert_explains(bus.advertise(TICK), &rig.folder(), "has been removed");
}

#[test]
fn wrong_values_in_a_topic_that_is_in_use_cause_no_panic_or_hang() {
    let program = role(|_| {
        let (bus, mut random) = (Bus::open().unwrap(), SmallRng::seed_from_u64(1));
        for round in 0..300 {
            let name = format!("topic{round}");
            let topic = Topic::<Rebuilt>::new(&name).retained().queue(random.random_range(1..3));
            let mut publisher = bus.advertise(topic).unwrap();
            let mut subscribers = [0, 100].map(|hertz| {
                let mut subscriber = bus.subscribe(topic).unwrap();
                subscriber.set_frequency(hertz).unwrap();
                subscriber
            });
            let file = fs::File::options().write(true).open(bus.folder().join(format!("{name}.0"))).unwrap();
            for timestamp in 0..30 {
                // Most of what matters is in the header and the first seats.
                let end = [256, 1024, file.metadata().unwrap().len()][random.random_range(0..3)];
                let value = [0, 1, u32::MAX, random.random()][random.random_range(0..4)];
                file.write_all_at(&value.to_le_bytes(), random.random_range(0..end / 4) * 4).unwrap();
                let _ = publisher.publish(&Rebuilt { timestamp, added: 0 });
                let _ = (publisher.try_state_change(), publisher.try_next_request(), bus.subscribe(topic));
                for subscriber in &mut subscribers {
                    let _ = (subscriber.try_recv(), subscriber.latest(), subscriber.check());
                }
            }
        }
        bus.for_each_instance(|_| ()).unwrap();
    });
    Rig::new().run(program, 0);
}
