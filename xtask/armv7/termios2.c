/* The qemu-user of Debian 12 lacks the ioctls for any baud rate. A pty has no speed, so the older ones serve tests. */
#include <asm/ioctls.h>
#include <asm/termbits.h>

int __real_ioctl(int descriptor, unsigned long request, void *argument);

/* `struct termios2` begins with `struct termios`. */
int __wrap_ioctl(int descriptor, unsigned long request, void *argument) {
    return __real_ioctl(descriptor, request == TCGETS2 ? TCGETS : request == TCSETS2 ? TCSETS : request, argument);
}
