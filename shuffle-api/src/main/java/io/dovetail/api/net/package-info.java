/** Event loops, clocks, sockets and name lookups, behind interfaces that the simulation replaces. */
@NullMarked
package io.dovetail.api.net;

import org.jspecify.annotations.NullMarked;
