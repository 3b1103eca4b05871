/* What a program for NuttX takes for granted. */

#ifndef ORBUS_NUTTX_CONFIG_H
#define ORBUS_NUTTX_CONFIG_H

/* Programs define their formats only with this, and a format is what makes a topic readable to others. */
#ifndef CONFIG_DEBUG_UORB
#define CONFIG_DEBUG_UORB 1
#endif
#ifndef CONFIG_UORB
#define CONFIG_UORB 1
#endif
#ifndef CONFIG_UORB_PRIORITY
#define CONFIG_UORB_PRIORITY 100
#endif
#ifndef CONFIG_UORB_STORAGE_DIR
#define CONFIG_UORB_STORAGE_DIR "."
#endif
/* Any value above 0 says that there is orb_loop, which has no such limit here. */
#ifndef CONFIG_UORB_LOOP_MAX_EVENTS
#define CONFIG_UORB_LOOP_MAX_EVENTS 16
#endif

#ifndef FAR
#define FAR
#endif
#ifndef CODE
#define CODE
#endif

#ifndef OK
enum { OK = 0 };
#endif
#ifndef ERROR
enum { ERROR = -1 };
#endif

#endif
