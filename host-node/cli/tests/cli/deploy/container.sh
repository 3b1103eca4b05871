# Usage, in new mount and process namespaces: container.sh EMPTY_FOLDER ORBUS BUS_FOLDER COMMAND...
# Runs the command in a root that has only the system's programs, `orbus`, and the bus's folder unless that is "".
set -eu
root=$1 orbus=$2 bus=$3
shift 3
mount -t tmpfs -o mode=755 tmpfs "$root"
for folder in /usr /bin /lib /lib64; do
  if [ -d $folder ]; then mkdir "$root$folder" && mount --bind -o ro $folder "$root$folder"; fi
done
mkdir "$root/proc" "$root/run"
mount -t proc proc "$root/proc"
touch "$root/orbus" && mount --bind "$orbus" "$root/orbus"
if [ -n "$bus" ]; then mkdir "$root/run/orbus" && mount --bind "$bus" "$root/run/orbus"; fi
exec chroot "$root" "$@"
