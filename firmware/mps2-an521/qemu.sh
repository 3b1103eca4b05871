#!/bin/sh
# Runs both cores' images, with the UART on a Unix socket for `orbus bridge unix:SOCKET`.
set -eu
[ $# -ge 2 ] || { echo "usage: qemu.sh FOLDER_OF_IMAGES SOCKET [QEMU_OPTION]..." >&2; exit 2; }
images=$1 socket=$2
shift 2
# The UART holds one byte, so on a busy machine each would wait for two of QEMU's threads to be scheduled. A multiplexer
# puts a buffer before it, and with an escape character that is no byte it changes nothing.
# Without `cpu-num`, QEMU would leave core 1 running through a reset.
exec qemu-system-arm -M mps2-an521 -nic none -display none -semihosting \
  -kernel "$images/core0" -device "loader,file=$images/core1,cpu-num=1" \
  -chardev "socket,id=uart,path=$socket,server=on,wait=off,mux=on" -echr 256 -serial chardev:uart "$@"
