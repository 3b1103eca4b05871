//! Finds a channel and its device files. Their numbers change whenever a core restarts.

use super::RpmsgError;
use std::fs;
use std::path::{Path, PathBuf};

/// The kernel's own channels, which every core has.
const SERVICES: [&str; 3] = ["rpmsg_ctrl", "rpmsg_ns", "rpmsg_chrdev"];

/// A channel that a core has announced.
#[derive(Debug, PartialEq)]
pub struct Announced {
    /// It lies in the folder of its core's virtio device.
    pub folder: PathBuf,
    pub name: String,
    /// Its address on that core.
    pub address: u32,
}

/// Where the links in `folder` lead, sorted.
fn devices(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut devices: Vec<_> = folder.read_dir().ok()?.flatten().flat_map(|entry| entry.path().canonicalize()).collect();
    devices.sort();
    Some(devices)
}

fn attribute(device: &Path, name: &str) -> Option<String> {
    Some(fs::read_to_string(device.join(name)).ok()?.trim_end().into())
}

fn device_file(device: &Path) -> Option<PathBuf> {
    Some(Path::new("/dev").join(device.file_name()?))
}

impl Announced {
    fn read(folder: PathBuf) -> Option<Self> {
        let address = u32::from_str_radix(attribute(&folder, "dst")?.strip_prefix("0x")?, 16).ok()?;
        Some(Self { name: attribute(&folder, "name")?, address, folder })
    }

    pub fn find(sysfs: &Path, name: &str) -> Result<Self, RpmsgError> {
        let folders = devices(&sysfs.join("bus/rpmsg/devices")).ok_or(RpmsgError::NoDriver)?;
        if folders.is_empty() {
            return Err(RpmsgError::NoCore);
        }
        let (mut named, others): (Vec<_>, Vec<_>) =
            folders.into_iter().filter_map(Self::read).partition(|channel| channel.name == name);
        if named.len() > 1 {
            return Err(RpmsgError::Ambiguous);
        }
        let others = others.into_iter().map(|channel| channel.name).filter(|name| !SERVICES.contains(&name.as_str()));
        named.pop().ok_or_else(|| RpmsgError::NotAnnounced { others: others.collect() })
    }

    fn devices_of_core(&self, sysfs: &Path) -> impl Iterator<Item = PathBuf> {
        let all = devices(&sysfs.join("class/rpmsg")).unwrap_or_default();
        all.into_iter().filter(|device| self.folder.parent().is_some_and(|core| device.starts_with(core)))
    }

    /// The file of an endpoint that talks to it: one that was made earlier, or that a driver has made.
    pub fn endpoint(&self, sysfs: &Path) -> Option<PathBuf> {
        // Here the address is signed and decimal.
        let wanted = [Some(self.name.clone()), Some((self.address as i32).to_string())];
        let is_wanted = |device: &PathBuf| ["name", "dst"].map(|name| attribute(device, name)) == wanted;
        device_file(&self.devices_of_core(sysfs).find(is_wanted)?)
    }

    /// The file that makes endpoints on its core.
    pub fn control(&self, sysfs: &Path) -> Option<PathBuf> {
        let mut files = self.devices_of_core(sysfs).filter_map(|device| device_file(&device));
        files.find(|file| file.to_string_lossy().starts_with("/dev/rpmsg_ctrl"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(sysfs: &Path, listed_in: &str, device: &str, name: &str, dst: &str) {
        let (folder, list) = (sysfs.join("devices").join(device), sysfs.join(listed_in));
        [&folder, &list].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(folder.join("name"), format!("{name}\n")).unwrap();
        fs::write(folder.join("dst"), format!("{dst}\n")).unwrap();
        std::os::unix::fs::symlink(&folder, list.join(folder.file_name().unwrap())).unwrap();
    }

    fn announce(sysfs: &Path, core: &str, name: &str, dst: &str) {
        add(sysfs, "bus/rpmsg/devices", &format!("{core}/{core}.{name}.-1.{dst}"), name, dst);
    }

    #[test]
    fn each_missing_step_has_its_diagnosis() {
        let sysfs = tempfile::tempdir().unwrap();
        let (sysfs, find) = (sysfs.path(), || Announced::find(sysfs.path(), "orbus"));
        assert_eq!(find(), Err(RpmsgError::NoDriver));
        fs::create_dir_all(sysfs.join("bus/rpmsg/devices")).unwrap();
        assert_eq!(find(), Err(RpmsgError::NoCore));
        announce(sysfs, "virtio0", "rpmsg_ns", "0x35");
        announce(sysfs, "virtio0", "rpmsg-tty", "0x1");
        assert_eq!(find(), Err(RpmsgError::NotAnnounced { others: vec!["rpmsg-tty".into()] }));
        announce(sysfs, "virtio0", "orbus", "0x400");
        assert_eq!(find().map(|channel| (channel.address, channel.control(sysfs))), Ok((1024, None)));
        announce(sysfs, "virtio1", "orbus", "0x400");
        assert_eq!(find(), Err(RpmsgError::Ambiguous));
    }

    #[test]
    fn only_devices_of_the_channels_core_name_and_address_count() {
        let sysfs = tempfile::tempdir().unwrap();
        let sysfs = sysfs.path();
        announce(sysfs, "virtio1", "orbus", "0x400");
        add(sysfs, "class/rpmsg", "virtio0/ctrl/rpmsg_ctrl0", "", "");
        add(sysfs, "class/rpmsg", "virtio0/ctrl/rpmsg_ctrl0/rpmsg0", "orbus", "1024");
        add(sysfs, "class/rpmsg", "virtio1/ctrl/rpmsg_ctrl3", "", "");
        add(sysfs, "class/rpmsg", "virtio1/ctrl/rpmsg_ctrl3/rpmsg1", "orbus", "30");
        add(sysfs, "class/rpmsg", "virtio1/ctrl/rpmsg_ctrl3/rpmsg2", "other", "1024");
        let channel = Announced::find(sysfs, "orbus").unwrap();
        assert_eq!((channel.control(sysfs), channel.endpoint(sysfs)), (Some("/dev/rpmsg_ctrl3".into()), None));
        add(sysfs, "class/rpmsg", "virtio1/ctrl/rpmsg_ctrl3/rpmsg6", "orbus", "1024");
        assert_eq!(channel.endpoint(sysfs), Some("/dev/rpmsg6".into()));
    }
}
