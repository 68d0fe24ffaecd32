/** One worker in virtual time, whose frames a test or a fuzzer can inspect, drop and inject. */
@NullMarked
package io.dovetail.sim.rig;

import org.jspecify.annotations.NullMarked;
