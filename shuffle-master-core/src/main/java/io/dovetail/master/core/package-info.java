/** Coordinates the jobs of one master, for any engine. All state here and below belongs to one event loop. */
@NullMarked
package io.dovetail.master.core;

import org.jspecify.annotations.NullMarked;
