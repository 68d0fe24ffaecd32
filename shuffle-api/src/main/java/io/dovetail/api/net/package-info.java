/** Internal: the clock, threads and sockets, behind seams that a simulation can replace. */
package io.dovetail.api.net;
