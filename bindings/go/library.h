/* Every file includes sleet.h through this, since cgo may begin with any of them. */
#if !__has_include(<sleet_inline.h>)
#error "this libsleet is too old: install 0.3 or later"
#endif
#include <sleet.h>
