/** Virtual time, processes and sockets, on which the simulation and the fuzzers run the product in one thread. */
@NullMarked
package io.dovetail.sim;

import org.jspecify.annotations.NullMarked;
